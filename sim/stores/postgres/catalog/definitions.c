#include "sim/stores/postgres/catalog/definitions.h"

#include "sim/stores/postgres/types/type_oid.h"

#include <pg_query.h>
#include <string.h>

Datum definition_of_type(riffle_pool *pool, const PgType *type, const char *name,
                         int32_t modifier) {
  const char *zone = strstr(name, " with");
  g_autoptr(GString) text = g_string_new_len(name, zone ? zone - name : (gssize)strlen(name));
  const bool is_array = type->element && !type->over && type != &PGTYPE_VECTOR;
  pgtype_print_modifier(text, is_array ? type->element : type, modifier);
  return riffle_format(pool, "%s%s%s", text->str, zone ? zone : "", is_array ? "[]" : "");
}

Datum definition_of_expression(riffle_pool *pool, const Stored *expression) {
  if (!expression) return NULL;
  PgQuery__ResTarget target = PG_QUERY__RES_TARGET__INIT;
  PgQuery__SelectStmt select = PG_QUERY__SELECT_STMT__INIT;
  PgQuery__RawStmt raw = PG_QUERY__RAW_STMT__INIT;
  PgQuery__ParseResult tree = PG_QUERY__PARSE_RESULT__INIT;
  Node nodes[] = {PG_QUERY__NODE__INIT, PG_QUERY__NODE__INIT};
  target.val = (Node *)expression->node;
  nodes[0].node_case = NODE_KIND(RES_TARGET);
  nodes[0].res_target = &target;
  select.n_target_list = 1;
  select.target_list = (Node *[]){&nodes[0]};
  select.op = PG_QUERY__SET_OPERATION__SETOP_NONE;
  nodes[1].node_case = NODE_KIND(SELECT_STMT);
  nodes[1].select_stmt = &select;
  raw.stmt = &nodes[1];
  tree.version = PG_VERSION_NUM;
  tree.n_stmts = 1;
  tree.stmts = (PgQuery__RawStmt *[]){&raw};
  g_autofree uint8_t *packed = g_malloc(pg_query__parse_result__get_packed_size(&tree));
  const size_t size = pg_query__parse_result__pack(&tree, packed);
  PgQueryDeparseResult result = pg_query_deparse_protobuf((PgQueryProtobuf){size, (char *)packed});
  Datum text = result.error ? NULL : riffle_string(pool, result.query + strlen("SELECT "));
  pg_query_free_deparse_result(result);
  return text;
}

Datum definition_of_default(riffle_pool *pool, const Catalog *catalog, const Column *column) {
  if (column->sequence && !column->identity && !column->fallback) {
    const Object *sequence = catalog_get(catalog, column->sequence);
    g_autoptr(GString) name = g_string_new(NULL);
    identifier_append(name, sequence->name);
    return riffle_format(pool, "nextval('%s'::regclass)",
                         g_str_equal(sequence->schema, "public")
                             ? name->str
                             : object_full_name(pool, sequence)->text);
  }
  Datum text = definition_of_expression(pool, column->fallback);
  if (text && g_str_has_prefix(text->text, "current_") && !strchr(text->text, '(')) {
    g_autofree char *keyword = g_ascii_strup(text->text, -1);
    return riffle_string(pool, keyword);
  }
  if (!text || !node_literal(column->fallback->node)) return text;
  return riffle_format(pool, "%s::%s", text->text, pgtype_name(pool, column->type));
}

/* `expressions` may be NULL. */
static void append_columns(riffle_pool *pool, GString *text, const Table *table,
                           const Slots *columns, const Stored *const *expressions) {
  g_string_append_c(text, '(');
  for (size_t i = 0; i < columns->count; i++) {
    if (i) g_string_append(text, ", ");
    if (columns->slots[i] == NO_SLOT)
      g_string_append(text, riffle_as_string(definition_of_expression(pool, expressions[i]), ""));
    else
      identifier_append(text, table->columns[columns->slots[i]].name);
  }
  g_string_append_c(text, ')');
}

Datum definition_of_index(riffle_pool *pool, const Table *table, const Index *index) {
  g_autoptr(GString) text = g_string_new(index->unique ? "CREATE UNIQUE INDEX " : "CREATE INDEX ");
  identifier_append(text, index->constraint.name);
  identifier_append(g_string_append(text, " ON "), table->object.schema);
  identifier_append(g_string_append_c(text, '.'), table->object.name);
  append_columns(pool, g_string_append(text, " USING btree "), table, &index->columns,
                 index->expressions);
  if (index->included.count)
    append_columns(pool, g_string_append(text, " INCLUDE "), table, &index->included, NULL);
  if (index->nulls_equal) g_string_append(text, " NULLS NOT DISTINCT");
  Datum predicate = definition_of_expression(pool, index->predicate);
  if (predicate) g_string_append_printf(text, " WHERE (%s)", predicate->text);
  return riffle_string(pool, text->str);
}

static void append_action(GString *text, const char *event, Action action) {
  const char *words = action == ACTION_RESTRICT   ? "RESTRICT"
                      : action == ACTION_CASCADE  ? "CASCADE"
                      : action == ACTION_SET_NULL ? "SET NULL"
                                                  : "SET DEFAULT";
  if (action != ACTION_NONE) g_string_append_printf(text, " ON %s %s", event, words);
}

static void append_foreign_key(riffle_pool *pool, GString *text, const Catalog *catalog,
                               const Table *table, const ForeignKey *key) {
  const Table *parent = catalog_get(catalog, key->parent);
  append_columns(pool, g_string_append(text, "FOREIGN KEY "), table, &key->columns, NULL);
  g_string_append(text, " REFERENCES ");
  if (!g_str_equal(parent->object.schema, "public")) {
    identifier_append(text, parent->object.schema);
    g_string_append_c(text, '.');
  }
  identifier_append(text, parent->object.name);
  append_columns(pool, text, parent,
                 &parent->indexes[table_find_index(parent, key->parent_index)].columns, NULL);
  if (key->match_full) g_string_append(text, " MATCH FULL");
  append_action(text, "UPDATE", key->on_update);
  append_action(text, "DELETE", key->on_delete);
}

Datum definition_of_constraint(riffle_pool *pool, const Catalog *catalog, const Table *table,
                               Oid oid) {
  g_autoptr(GString) text = g_string_new(NULL);
  const Constraint *found = NULL;
  for (const Check *check = table->checks; check && check < table->checks + table->check_count;
       check++) {
    if (check->constraint.oid != oid) continue;
    found = &check->constraint;
    g_string_printf(text, "CHECK ((%s))",
                    riffle_as_string(definition_of_expression(pool, check->condition), ""));
  }
  for (size_t i = 0; i < table->foreign_key_count; i++) {
    if (table->foreign_keys[i].constraint.oid != oid) continue;
    found = &table->foreign_keys[i].constraint;
    append_foreign_key(pool, text, catalog, table, &table->foreign_keys[i]);
  }
  const int position = table_find_index(table, oid);
  if (position != NO_SLOT) {
    const Index *index = &table->indexes[position];
    found = &index->constraint;
    g_string_append(text, index->primary ? "PRIMARY KEY " : index->unique ? "UNIQUE " : "EXCLUDE ");
    append_columns(pool, text, table, &index->columns, index->expressions);
  }
  if (!found) return NULL;
  return riffle_format(pool, "%s%s%s%s", text->str, found->deferrable ? " DEFERRABLE" : "",
                       found->deferred ? " INITIALLY DEFERRED" : "",
                       found->unvalidated ? " NOT VALID" : "");
}
