/* Declaring variables, assigning to them, and converting values. */
#include "sim/stores/postgres/function/private.h"

#include "sim/stores/postgres/exec/domain.h"

/* Values --------------------------------------------------------------------------------------- */

static bool spend_on(Activation *call, Datum value) {
  bool is_text = riffle_is(value, RIFFLE_STRING) || riffle_is(value, RIFFLE_BYTES);
  bool has_items = riffle_is(value, RIFFLE_LIST) || riffle_is(value, RIFFLE_MAP);
  return activation_spend(call, (is_text     ? value->length
                                 : has_items ? value->length * sizeof value
                                             : 0) /
                                    BYTES_PER_WORK);
}

void value_print(Activation *call, GString *text, Typed value) {
  bridge_note_cast(call->exec->executor->bridge, value.type, value.value, pgtype(PG_TEXT), NULL);
  datum_print(text, value.type, value.value);
}

/* Field by field. One that `row` lacks is NULL. */
static Datum convert_row(Activation *call, Typed row, const PgType *type) {
  size_t count = type->labels->length;
  g_autofree Datum *fields = g_new0(Datum, count + 1);
  for (size_t i = 0; i < MIN(count, row.type->labels->length); i++)
    fields[i] = value_convert(call, (Typed){row.type->fields[i], datum_item(row.value, i)},
                              type->fields[i]);
  return riffle_list(call->exec->pool, fields, count);
}

static Datum convert_datum(Activation *call, Typed value, const PgType *type) {
  PgExec *exec = call->exec;
  if (value.type->kind == PG_RECORD && type->kind == PG_RECORD)
    return convert_row(call, value, type);
  if (pgtype_is_opaque(value.type) || pgtype_is_opaque(type))
    return CALL_REFUSE(call, "converting %s to %s", pgtype_name(exec->pool, value.type),
                       pgtype_name(exec->pool, type));
  if (cast_exists(value.type, type, CAST_ASSIGNMENT)) {
    Datum result =
        cast_datum(exec->pool, value.value, value.type, type, CAST_ASSIGNMENT, &exec->error);
    bridge_note_cast(exec->executor->bridge, value.type, value.value, type, result);
    return result;
  }
  g_autoptr(GString) text = g_string_new(NULL);
  value_print(call, text, value);
  return datum_parse(exec->pool, type, text->str, &exec->error);
}

Datum value_convert(Activation *call, Typed value, const PgType *type) {
  if (call_failed(call)) return NULL;
  if (value.type == type) return value.value;
  if (type->kind == PG_VOID) return riffle_string(call->exec->pool, "");
  Datum converted = value.value ? convert_datum(call, value, type) : NULL;
  if (!call_failed(call) && pgtype_has_domain(type)) domain_check(call->exec, type, converted);
  return call_failed(call) ? NULL : converted;
}

void result_add(Activation *call, Datum result) {
  if (spend_on(call, result)) datum_append(call->rows, result);
  if (call->rows->len > DATUM_MAX_ITEMS)
    CALL_REFUSE(call, "a function that returns more than %d rows", DATUM_MAX_ITEMS);
}

/* Declarations --------------------------------------------------------------------------------- */

Variables variables_of(const Activation *call) {
  return (Variables){(Variable *)call->variables->data, call->variables->len, call->numbered,
                     call->conflict};
}

size_t variable_add(Activation *call, const char *name, const char *label, Typed initial) {
  Variable variable = {
      name, label, initial.type, initial.value, call->variables->len, .is_record = !initial.type};
  g_array_append_val(call->variables, variable);
  return variable.position;
}

/* The type of the one column of a query, which is planned and not run. */
static const PgType *type_selected(Activation *call, const void *key, const char *query) {
  Piece *piece = piece_of_text(call, key, query);
  Variables none = {0};
  const CachedPlan *cached = piece ? fragment_plan(call, piece->fragments, &none) : NULL;
  return cached && cached->row_type->labels->length ? cached->row_type->fields[0] : NULL;
}

static const PgType *type_of_relation(Activation *call, const PlTarget *name, size_t count) {
  g_autoptr(GString) query = g_string_new("SELECT NULL::");
  for (size_t i = 0; i < count; i++) {
    g_autoptr(GString) part = g_string_new(name->names[i]);
    g_string_replace(part, "\"", "\"\"", 0);
    g_string_append_printf(query, "%s\"%s\"", i ? "." : "", part->str);
  }
  return type_selected(call, name, query->str);
}

static const PgType *type_of_field(Activation *call, const PgType *row, const char *name) {
  int64_t index = row && row->kind == PG_RECORD
                      ? pgtype_label_index(row, riffle_string(call->exec->pool, name))
                      : -1;
  return index < 0 ? CALL_RAISE(call, "42703", "column \"%s\" does not exist", name)
                   : row->fields[index];
}

static const PgType *type_like(Activation *call, const PlTarget *name) {
  Variables variables = variables_of(call);
  size_t used = 0;
  const Variable *variable = variables_find(&variables, name->names, name->count, &used);
  if (variable && used == name->count) return variable->type;
  if (!variable && name->count == 1)
    return CALL_RAISE(call, "42601", "variable \"%s\" does not exist", name->names[0]);
  return type_of_field(call,
                       variable ? variable->type : type_of_relation(call, name, name->count - 1),
                       name->names[name->count - 1]);
}

const PgType *declaration_type(Activation *call, const PlDeclaration *declaration) {
  const PgType *type = NULL;
  switch (declaration->form) {
  case PL_TYPE_NAMED: type = type_selected(call, declaration->type, declaration->type->text); break;
  case PL_TYPE_OF: type = type_like(call, declaration->like); break;
  case PL_TYPE_ROW:
    type = type_of_relation(call, declaration->like, declaration->like->count);
    break;
  case PL_TYPE_RECORD: break;
  }
  return type && declaration->is_array ? pgtype_array(call->exec->pool, type) : type;
}

size_t variable_declare(Activation *call, const PlDeclaration *declaration, const char *label) {
  const Variable *aliased =
      declaration->alias ? variable_of_target(call, declaration->alias, &(const char *){NULL})
                         : NULL;
  size_t original = aliased ? aliased->position : call->variables->len;
  const PgType *type = declaration->alias ? NULL : declaration_type(call, declaration);
  Variable *variable =
      variable_at(call, variable_add(call, declaration->name, label, (Typed){type, NULL}));
  variable->position = original;
  variable->is_constant = declaration->is_constant;
  variable->not_null = declaration->not_null;
  variable->cursor = declaration->query ? declaration : NULL;
  return original;
}

/* Assignments ---------------------------------------------------------------------------------- */

Variable *variable_of_target(Activation *call, const PlTarget *target, const char **field) {
  Variables variables = variables_of(call);
  size_t used = 0;
  Variable *variable = variables_find(&variables, target->names, target->count, &used);
  if (!variable)
    return CALL_RAISE(call, "42601", "\"%s\" is not a known variable", target->names[0]);
  if (used + 1 < target->count) return CALL_REFUSE(call, "assigning to a field of a field");
  *field = used < target->count ? target->names[used] : NULL;
  return variable;
}

void variable_set(Activation *call, Variable *variable, Typed value) {
  if (call_failed(call) || !spend_on(call, value.value)) return;
  if (!variable->is_record) {
    value = (Typed){variable->type, value_convert(call, value, variable->type)};
  } else if (value.type->kind != PG_RECORD) {
    if (value.value)
      CALL_RAISE(call, "42804", "cannot assign non-composite value to a record variable");
    value.type = NULL;
  }
  if (variable->not_null && !value.value)
    CALL_RAISE(call, "22004", "null value cannot be assigned to variable \"%s\" declared NOT NULL",
               variable->name);
  if (call_failed(call)) return;
  variable->type = value.type;
  variable->value = value.value;
}

static void set_field(Activation *call, Variable *variable, const char *field, Typed value) {
  const PgType *type = variable->type;
  if (!type) CALL_RAISE(call, "55000", "record \"%s\" is not assigned yet", variable->name);
  int64_t index = type ? pgtype_label_index(type, riffle_string(call->exec->pool, field)) : -1;
  if (index < 0)
    CALL_RAISE(call, "42703", "record \"%s\" has no field \"%s\"", variable->name, field);
  if (index < 0 || !spend_on(call, value.value)) return;
  g_autofree Datum *fields = g_new(Datum, type->labels->length);
  for (size_t i = 0; i < type->labels->length; i++) fields[i] = datum_item(variable->value, i);
  fields[index] = value_convert(call, value, type->fields[index]);
  Datum row = riffle_list(call->exec->pool, fields, type->labels->length);
  if (type->over && !call_failed(call)) domain_check(call->exec, type, row);
  if (!call_failed(call)) variable->value = row;
}

void target_assign(Activation *call, const PlTarget *target, Typed value) {
  const char *field = NULL;
  Variable *variable = variable_of_target(call, target, &field);
  if (variable && variable->is_constant)
    CALL_RAISE(call, "22005", "variable \"%s\" is declared CONSTANT", variable->name);
  if (!variable || call_failed(call)) return;
  if (field)
    set_field(call, variable, field, value);
  else
    variable_set(call, variable, value);
}

void targets_assign_row(Activation *call, const PlTarget *targets, const PgType *type, Datum row) {
  const char *field = NULL;
  const Variable *first = call_failed(call) ? NULL : variable_of_target(call, targets, &field);
  if (!first) return;
  size_t count = type->labels->length;
  if (!targets->next && !field && (first->is_record || first->type->kind == PG_RECORD)) {
    g_autofree Datum *nulls = g_new0(Datum, count + 1);
    target_assign(call, targets,
                  (Typed){type, row ? row : riffle_list(call->exec->pool, nulls, count)});
    return;
  }
  size_t i = 0;
  for (const PlTarget *target = targets; target; target = target->next, i++)
    target_assign(call, target,
                  (Typed){i < count ? type->fields[i] : pgtype(PG_TEXT), datum_item(row, i)});
}

void found_set(Activation *call, bool found) {
  variable_at(call, call->found)->value = riffle_boolean(found);
}
