#include "sim/stores/postgres_server/selection.h"

#include "sim/stores/postgres_server/tokens.h"

#include <string.h>

#define LATER_CLAUSES "group having window order limit offset fetch for returning"

/* The tokens from `first` up to `end`, whose outermost are all at one depth. */
typedef struct Stretch {
  const GArray *tokens;
  guint first, end;
} Stretch;

/* The index of the first of the keywords outside any brackets, or the end. */
static guint find(Stretch stretch, const char *keywords) {
  for (guint i = stretch.first; i < stretch.end; i++) {
    const SqlToken *token = tokens_at(stretch.tokens, i);
    if (token->depth == tokens_at(stretch.tokens, stretch.first)->depth &&
        token->kind != SQL_QUOTED_NAME && word_is_among(token->word, keywords) &&
        !tokens_see(stretch.tokens, i - 1, ". distinct"))
      return i;
  }
  return stretch.end;
}

static bool has(Stretch stretch, const char *keywords) {
  return find(stretch, keywords) < stretch.end;
}

/* What follows the keyword, up to one of `enders`. Empty if the keyword is not there. */
static Stretch clause(Stretch whole, const char *keyword, const char *enders) {
  Stretch rest = {whole.tokens, MIN(find(whole, keyword) + 1, whole.end), whole.end};
  rest.end = find(rest, enders);
  return rest;
}

/* Takes the part before the next separator off the front. */
static Stretch take(Stretch *list, const char *separator) {
  const Stretch item = {list->tokens, list->first, find(*list, separator)};
  list->first = MIN(item.end + 1, list->end);
  return item;
}

/* The index of the last part of the dotted name at `index`. */
static guint last_part(const GArray *tokens, guint index) {
  while (tokens_see(tokens, index + 1, ".")) index += 2;
  return index;
}

static bool is_constant(Stretch stretch) {
  for (guint i = stretch.first; i < stretch.end; i++) {
    const SqlTokenKind kind = tokens_at(stretch.tokens, i)->kind;
    if (kind != SQL_STRING && kind != SQL_NUMBER && !tokens_see(stretch.tokens, i - 1, "::") &&
        !tokens_see(stretch.tokens, i, "( ) - :: true false"))
      return false;
  }
  return true;
}

static bool is_bracketed(Stretch stretch) {
  return tokens_see(stretch.tokens, stretch.first, "(") && find(stretch, ")") + 1 == stretch.end;
}

static void add_fixed_columns(Stretch condition, GPtrArray *columns) {
  if (has(condition, "or between case")) return;
  while (condition.first < condition.end) {
    const Stretch term = take(&condition, "and");
    const guint column = last_part(term.tokens, term.first);
    if (is_bracketed(term))
      add_fixed_columns((Stretch){term.tokens, term.first + 1, term.end - 1}, columns);
    else if (column + 2 < term.end && tokens_see(term.tokens, column + 1, "= in") &&
             is_constant((Stretch){term.tokens, column + 2, term.end}))
      g_ptr_array_add(columns, (void *)tokens_word(term.tokens, column));
  }
}

static void add_sort_keys(Stretch whole, GPtrArray *columns) {
  Stretch list = clause(whole, "order", "limit offset fetch for");
  for (list.first++; list.first < list.end;) {
    const Stretch item = take(&list, ",");
    const guint column = last_part(item.tokens, item.first);
    if (column + 1 != item.end && !tokens_see(item.tokens, column + 1, "asc desc nulls")) return;
    g_ptr_array_add(columns, (void *)tokens_word(item.tokens, column));
  }
}

static bool cover_a_key(const Facts *facts, const char *table, GPtrArray *columns) {
  guint cursor = 0;
  for (const Fact *key; (key = facts_next(facts, table, FACT_KEY, &cursor));) {
    guint covered = 0;
    while (covered < key->tokens->len &&
           g_ptr_array_find_with_equal_func(columns, tokens_word(key->tokens, covered), g_str_equal,
                                            NULL))
      covered++;
    if (covered == key->tokens->len) return facts_count(facts, table, FACT_RELATION) == 1;
  }
  return false;
}

RowSelection row_selection_read(const Facts *facts, const GArray *tokens, guint index) {
  g_assert(index < tokens->len);
  const int depth = tokens_at(tokens, index)->depth;
  Stretch whole = {tokens, index, index};
  while (whole.first > 0 && tokens_at(tokens, whole.first - 1)->depth >= depth) whole.first--;
  while (whole.end < tokens->len && tokens_at(tokens, whole.end)->depth >= depth) whole.end++;
  const bool updates = tokens_see(tokens, whole.first, "update");
  const Stretch from =
      updates ? clause(whole, "update", "set")
              : clause(whole, "from into table", "where values select default on " LATER_CLAUSES);
  RowSelection selection = {
      .table = tokens_word(tokens,
                           last_part(tokens, from.first + tokens_see(tokens, from.first, "only"))),
      .sort_keys = g_ptr_array_new()};
  add_sort_keys(whole, selection.sort_keys);
  if (has(from, ", (") || has(whole, updates ? "from" : "join using union intersect except"))
    return selection;
  g_autoptr(GPtrArray) columns = g_ptr_array_new();
  add_fixed_columns(clause(whole, "where", LATER_CLAUSES), columns);
  selection.is_by_key = cover_a_key(facts, selection.table, columns);
  g_ptr_array_extend(columns, selection.sort_keys, NULL, NULL);
  selection.is_sorted = cover_a_key(facts, selection.table, columns);
  return selection;
}

void row_selection_clear(RowSelection *selection) {
  g_ptr_array_unref(selection->sort_keys);
}

static bool may_be_sorted(const Facts *facts, Stretch whole) {
  const GArray *tokens = whole.tokens;
  for (guint i = 0; i < tokens->len; i++) {
    if (tokens_see(tokens, i + 1, "(") &&
        facts_count(facts, tokens_word(tokens, i), FACT_AGGREGATE))
      return false;
  }
  return tokens_see(tokens, 0, "select table") && !tokens_see(tokens, 1, "distinct") &&
         !has(whole, "order group having join union intersect except into") &&
         !has(clause(whole, "from", "where " LATER_CLAUSES), ", (");
}

char *row_selection_new_in_key_order(const Facts *facts, const char *sql) {
  g_autoptr(GArray) tokens = tokens_new(sql);
  const Stretch whole = {tokens, 0, tokens->len};
  if (!may_be_sorted(facts, whole)) return NULL;
  g_auto(RowSelection) selection = row_selection_read(facts, tokens, 0);
  const Fact *key = facts_next(facts, selection.table, FACT_PRIMARY_KEY, &(guint){0});
  if (!key || facts_count(facts, selection.table, FACT_RELATION) != 1) return NULL;
  const guint next = find(whole, "limit offset fetch for");
  const char *rest = next < tokens->len ? tokens_at(tokens, next)->start : sql + strlen(sql);
  GString *sorted = g_string_new_len(sql, rest - sql);
  /* In a ROW, a name cannot be taken for a column of the result. */
  for (guint i = 0; i < key->tokens->len; i++) {
    const SqlToken *column = tokens_at(key->tokens, i);
    g_string_append_printf(sorted, "%s%.*s", i ? ", " : " ORDER BY ROW(", (int)column->length,
                           column->start);
  }
  g_string_append_printf(sorted, ") %s", rest);
  return g_string_free(sorted, FALSE);
}
