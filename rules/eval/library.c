#include "rules/eval/library.h"

#include <string.h>

static const Builtin *const TABLES[] = {LIBRARY_COLLECTIONS, LIBRARY_STRINGS, LIBRARY_TIME,
                                        LIBRARY_NUMBERS, LIBRARY_PATHS};

/* A place in the tables. */
typedef struct Cursor {
  size_t table, row;
} Cursor;

/* The next method, or the next function, with this name or, if it is NULL, with any. */
static const Builtin *next_named(Cursor *cursor, bool method, const char *name) {
  for (; cursor->table < G_N_ELEMENTS(TABLES); cursor->table++, cursor->row = 0) {
    while (TABLES[cursor->table][cursor->row].name) {
      const Builtin *builtin = &TABLES[cursor->table][cursor->row++];
      if ((builtin->name[0] == '.') == method &&
          (!name || strcmp(builtin->name + method, name) == 0))
        return builtin;
    }
  }
  return NULL;
}

static bool fits(const char *signature, const RuleValue *const *operands, size_t count) {
  static const char *const LETTERS[RULE_ERROR] = {
      [RULE_NULL] = "*",       [RULE_BOOL] = "*",      [RULE_INT] = "in*",
      [RULE_FLOAT] = "n*",     [RULE_STRING] = "sh*",  [RULE_BYTES] = "bh*",
      [RULE_TIMESTAMP] = "t*", [RULE_DURATION] = "d*", [RULE_LATLNG] = "g*",
      [RULE_PATH] = "p*",      [RULE_LIST] = "lL*",    [RULE_SET] = "SL*",
      [RULE_MAP] = "m*",       [RULE_MAP_DIFF] = "D*", [RULE_CONSTRAINT] = "c*",
      [RULE_VECTOR] = "*"};
  if (strlen(signature) != count) return false;
  for (size_t i = 0; i < count; i++) {
    if (!strchr(LETTERS[operands[i]->type], signature[i])) return false;
  }
  return true;
}

static const RuleValue *no_overload(Arena *arena, const Expr *expr,
                                    const RuleValue *const *operands) {
  size_t first = expr->kind == EXPR_METHOD;
  g_autoptr(GString) types = g_string_new(NULL);
  for (size_t i = first; i < expr->count; i++)
    g_string_append(g_string_append(types, i > first ? ", " : ""),
                    rule_type_name(operands[i]->type));
  if (!first) return rule_error(arena, "there is no function %s(%s)", expr->name, types->str);
  return rule_error(arena, "the %s has no method %s(%s)", rule_type_name(operands[0]->type),
                    expr->name, types->str);
}

const RuleValue *library_call(Arena *arena, const Expr *expr, const RuleValue *const *operands) {
  bool method = expr->kind == EXPR_METHOD;
  if (!method && expr->count > 0 && strcmp(expr->name, "debug") == 0) return operands[0];
  Cursor cursor = {0};
  for (const Builtin *builtin; (builtin = next_named(&cursor, method, expr->name));) {
    if (fits(builtin->signature, operands, expr->count))
      return builtin->run(&(Invocation){arena, expr, operands, builtin->variant});
  }
  return no_overload(arena, expr, operands);
}

bool library_knows(const Expr *call, bool *count_fits) {
  bool method = call->kind == EXPR_METHOD;
  bool known = !method && strcmp(call->name, "debug") == 0;
  *count_fits = known && call->count > 0;
  Cursor cursor = {0};
  for (const Builtin *builtin; (builtin = next_named(&cursor, method, call->name)); known = true)
    *count_fits = *count_fits || strlen(builtin->signature) == call->count;
  return known;
}

void library_list_names(GPtrArray *names, bool methods) {
  Cursor cursor = {0};
  for (const Builtin *builtin; (builtin = next_named(&cursor, methods, NULL));)
    g_ptr_array_add(names, (void *)(builtin->name + methods));
}
