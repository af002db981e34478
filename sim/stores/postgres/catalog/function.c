#include "sim/stores/postgres/catalog/function.h"

const riffle_value *function_link_key(riffle_pool *pool, const char *name) {
  return RIFFLE_LIST_OF(pool, riffle_integer(pool, OBJECT_FUNCTION), riffle_string(pool, name));
}

GPtrArray *functions_named_new(riffle_pool *pool, Names names, QualifiedName name) {
  g_autoptr(GPtrArray) linked =
      catalog_linked_new(names.catalog, function_link_key(pool, name.name));
  GPtrArray *found = g_ptr_array_new();
  bool searches = !name.schema && names.path;
  for (size_t i = 0; i < (searches ? names.path->length : 1); i++) {
    const char *schema = searches      ? names.path->items[i]->text
                         : name.schema ? name.schema
                                       : "public";
    for (guint j = 0; j < linked->len; j++) {
      const Object *object = linked->pdata[j];
      if (g_str_equal(object->name, name.name) && g_str_equal(object->schema, schema))
        g_ptr_array_add(found, (void *)object);
    }
  }
  return found;
}

static bool is_same_type(const PgType *a, const PgType *b) {
  if (a == b || !a || !b) return a == b;
  if (a->oid || b->oid) return a->oid == b->oid;
  return a->kind == PG_ARRAY && b->kind == PG_ARRAY && is_same_type(a->element, b->element);
}

static const FunctionParameter *next_input(const PgFunction *function, size_t *position) {
  while (*position < function->parameter_count) {
    const FunctionParameter *parameter = &function->parameters[(*position)++];
    if (parameter->is_input) return parameter;
  }
  return NULL;
}

bool functions_share_signature(const PgFunction *a, const PgFunction *b) {
  for (size_t i = 0, j = 0;;) {
    const FunctionParameter *first = next_input(a, &i);
    const FunctionParameter *second = next_input(b, &j);
    if (!first || !second) return first == second;
    if (first->type.pseudo != second->type.pseudo ||
        !is_same_type(first->type.type, second->type.type))
      return false;
  }
}

size_t function_output_count(const PgFunction *function) {
  size_t count = 0;
  for (size_t i = 0; i < function->parameter_count; i++) count += function->parameters[i].is_output;
  return count;
}

const PgType *declared_type_resolve(riffle_pool *pool, const Catalog *catalog,
                                    DeclaredType declared, const PgType *element) {
  switch (declared.pseudo) {
  case PSEUDO_NONE: {
    const PgType *now = catalog_current_type(pool, catalog, declared.type);
    return now ? now : declared.type;
  }
  case PSEUDO_ELEMENT: return element;
  case PSEUDO_ARRAY: return element ? pgtype_array(pool, element) : NULL;
  default: return NULL;
  }
}

const PgType *function_result_type(riffle_pool *pool, const Catalog *catalog,
                                   const PgFunction *function, const PgType *element) {
  size_t count = function_output_count(function);
  if (count == 0) return declared_type_resolve(pool, catalog, function->result, element);
  const PgType **types = g_newa(const PgType *, count);
  const riffle_value **names = g_newa(const riffle_value *, count);
  for (size_t i = 0, made = 0; i < function->parameter_count; i++) {
    const FunctionParameter *parameter = &function->parameters[i];
    if (!parameter->is_output) continue;
    types[made] = declared_type_resolve(pool, catalog, parameter->type, element);
    if (!types[made] || (count == 1 && !function->is_procedure)) return types[made];
    names[made] = parameter->name ? riffle_string(pool, parameter->name)
                                  : riffle_format(pool, "column%zu", made + 1);
    made++;
  }
  return pgtype_record(pool, riffle_list(pool, names, count), types);
}

const PgTrigger *table_find_trigger(const Table *table, Oid oid) {
  for (size_t i = 0; i < table->trigger_count; i++) {
    if (table->triggers[i].constraint.oid == oid) return &table->triggers[i];
  }
  return NULL;
}
