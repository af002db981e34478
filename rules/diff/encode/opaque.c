#include "rules/diff/encode/opaque.h"

#include "rules/diff/encode/collections.h"

#include <string.h>

/* Each set of `types` has a function of its own, since each stands for one case of the operation.
 */
static Term apply_unknown(Encoder *encoder, OpaqueCall call, Types types, Sort sort) {
  Logic *z = encoder->logic;
  const Expr *expr = call.expr;
  g_autoptr(GString) name = g_string_new(NULL);
  g_string_printf(name, "operation %d %s %u", expr->kind, expr->name ? expr->name : "", types);
  Term *values = ARENA_NEW(encoder->arena, Term, expr->count);
  size_t count = 0;
  for (size_t i = 0; i < expr->count; i++) {
    if (call.operands[i]) values[count++] = without_shape(encoder, call.operands[i])->value;
    g_string_append_c(name, call.operands[i] ? '.' : '_');
  }
  bool commutes = expr->kind == EXPR_MULTIPLY || expr->kind == EXPR_ADD;
  if (commutes && term_id(z, values[0]) > term_id(z, values[1]))
    return APPLY(z, name->str, sort, values[1], values[0]);
  return term_apply(z, name->str, sort, values, count);
}

const Symbol *opaque_watch(Encoder *encoder, OpaqueCall call, const Symbol *result) {
  size_t size = call.expr->count * sizeof *call.operands;
  encoder_note(encoder, NOTE_OPAQUE,
               (Note){.term = result->failed,
                      .a = result,
                      .position = call.applies ? call.applies : term_true(encoder->logic),
                      .expr = call.expr,
                      .file = encoder->file,
                      .operands = arena_copy(encoder->arena, call.operands, size)});
  return result;
}

static const Symbol *unknown_value(Encoder *encoder, OpaqueCall call, Types types) {
  bool holds_text = call.expr->kind == EXPR_METHOD && strcmp(call.expr->name, "split") == 0;
  unsigned origins = ORIGIN_COMPUTED;
  for (size_t i = 0; i < call.expr->count; i++)
    origins |= call.operands[i] ? call.operands[i]->origins & ORIGIN_FILTER : 0;
  return symbol_opaque(encoder, apply_unknown(encoder, call, types, SORT_VALUE), types,
                       holds_text ? ORIGIN_TEXT : origins);
}

const Symbol *opaque_result(Encoder *encoder, OpaqueCall call, Types types) {
  return opaque_watch(encoder, call, unknown_value(encoder, call, types));
}

const Symbol *opaque_attempt(Encoder *encoder, OpaqueCall call, Types types) {
  Term succeeds = apply_unknown(encoder, call, types, SORT_BOOL);
  solver_prefer(encoder->solver, PRIORITY_GUESS, succeeds);
  return opaque_watch(encoder, call,
                      symbol_provided(encoder, succeeds, unknown_value(encoder, call, types)));
}
