/* The names that PostgreSQL makes up. Applications meet them in errors and in ON CONSTRAINT. */
#include "sim/stores/postgres/ddl/private.h"

#include <string.h>

/* At most `length` bytes, ending on a whole character. */
static int clipped(const char *text, size_t length) {
  const char *end = NULL;
  g_utf8_validate_len(text, length, &end);
  return (int)(end - text);
}

/* The longer part gives way until the whole fits. */
static const char *compose(Ddl *ddl, const char *table, const char *detail, const char *label) {
  size_t lengths[] = {strlen(table), detail ? strlen(detail) : 0};
  size_t room = MAX_NAME_BYTES - strlen(label) - (detail ? 2 : 1);
  while (lengths[0] + lengths[1] > room) lengths[lengths[0] <= lengths[1]]--;
  const char *middle =
      detail ? arena_format(ddl->scratch, "_%.*s", clipped(detail, lengths[1]), detail) : "";
  return riffle_format(ddl->pool, "%.*s%s_%s", clipped(table, lengths[0]), table, middle, label)
      ->text;
}

static bool names_constraint(Ddl *ddl, QualifiedName name) {
  g_autoptr(GPtrArray) tables =
      catalog_linked_new(ddl_catalog(ddl), riffle_string(ddl->pool, name.name));
  for (guint i = 0; i < tables->len; i++) {
    const Table *table = tables->pdata[i];
    if (constraint_find(table, name.name) && g_str_equal(table->object.schema, name.schema))
      return true;
  }
  return false;
}

const char *name_choose(Ddl *ddl, const Table *table, const char *detail, const char *label,
                        unsigned spaces) {
  for (int attempt = 0;; attempt++) {
    const char *numbered = attempt ? arena_format(ddl->scratch, "%s%d", label, attempt) : label;
    QualifiedName name = {table->object.schema, compose(ddl, table->object.name, detail, numbered)};
    if (!(spaces & AMONG_RELATIONS &&
          names_find(ddl->pool, ddl->exec->names, OBJECT_TABLE, name)) &&
        !(spaces & AMONG_CONSTRAINTS && names_constraint(ddl, name)))
      return name.name;
  }
}

/* Adds a word, with a number after it if it is there already. */
static void add_word(Ddl *ddl, const char **words, const char *word) {
  const char *unique = word;
  for (int number = 1; g_strv_contains(words, unique); number++)
    unique = arena_format(ddl->scratch, "%s%d", word, number);
  words[g_strv_length((char **)words)] = unique;
}

const char *name_for_index(Ddl *ddl, const Table *table, const Index *index) {
  unsigned spaces = AMONG_RELATIONS | (index->is_constraint ? AMONG_CONSTRAINTS : 0);
  if (index->primary) return name_choose(ddl, table, NULL, "pkey", spaces);
  const char *words[2 * MAX_KEY_COLUMNS + 1] = {NULL};
  for (size_t i = 0; i < index->columns.count; i++) {
    const Stored *stored = index->expressions[i];
    const char *word =
        stored ? pgexpr_column_name(stored->node) : table->columns[index->columns.slots[i]].name;
    add_word(ddl, words, stored && g_str_equal(word, "?column?") ? "expr" : word);
  }
  for (size_t i = 0; i < index->included.count; i++)
    add_word(ddl, words, table->columns[index->included.slots[i]].name);
  g_autofree char *detail = g_strjoinv("_", (char **)words);
  return name_choose(ddl, table, detail,
                     index_excludes(index)  ? "excl"
                     : index->is_constraint ? "key"
                                            : "idx",
                     spaces);
}

const char *name_for_foreign_key(Ddl *ddl, const Table *table, const Slots *columns) {
  const char *words[MAX_KEY_COLUMNS + 1] = {NULL};
  for (size_t i = 0; i < columns->count; i++) words[i] = table->columns[columns->slots[i]].name;
  g_autofree char *detail = g_strjoinv("_", (char **)words);
  return name_choose(ddl, table, detail, "fkey", AMONG_CONSTRAINTS);
}
