#include "rules/diff/encode/encoder.h"

#include "rules/diff/encode/symbol.h"
#include "rules/eval/constant.h"
#include "sim/base/pool.h"

Encoder *encoder_new(Logic *logic, SolverLimits limits) {
  Encoder *encoder = g_new0(Encoder, 1);
  *encoder = (Encoder){.logic = logic,
                       .solver = solver_new(logic, limits),
                       .pool = riffle_pool_new(),
                       .noted = g_hash_table_new(NULL, NULL),
                       .constants = g_ptr_array_new(),
                       .constant_by_key = g_hash_table_new(NULL, NULL),
                       .automata = g_hash_table_new(NULL, NULL)};
  encoder->arena = pool_arena(encoder->pool);
  for (int kind = 0; kind < NOTE_KIND_COUNT; kind++) encoder->notes[kind] = g_ptr_array_new();
  encoder->database = symbol_string(encoder, RULE_DEFAULT_DATABASE);
  return encoder;
}

void encoder_free(Encoder *encoder) {
  for (int kind = 0; kind < NOTE_KIND_COUNT; kind++) g_ptr_array_unref(encoder->notes[kind]);
  g_hash_table_unref(encoder->noted);
  g_ptr_array_unref(encoder->constants);
  g_hash_table_unref(encoder->constant_by_key);
  g_hash_table_unref(encoder->automata);
  solver_free(encoder->solver);
  riffle_pool_free(encoder->pool);
  g_free(encoder);
}

bool encoder_note(Encoder *encoder, NoteKind kind, Note note) {
  const void *key[] = {encoder->notes[kind], note.term, note.a ? note.a->value : NULL,
                       note.b ? note.b->value : NULL, note.position};
  if (!g_hash_table_add(encoder->noted, (void *)pool_blob(encoder->pool, key, sizeof key)))
    return false;
  g_ptr_array_add(encoder->notes[kind], arena_copy(encoder->arena, &note, sizeof note));
  return true;
}

const Note *encoder_note_at(const Encoder *encoder, NoteKind kind, size_t index) {
  return index < encoder->notes[kind]->len ? encoder->notes[kind]->pdata[index] : NULL;
}

const Symbol *encoder_constant_named(const Encoder *encoder, Term name) {
  return g_hash_table_lookup(encoder->constant_by_key, name);
}

const Automaton *encoder_automaton(Encoder *encoder, const char *pattern, size_t length) {
  void *key = (void *)riffle_text(encoder->pool, RIFFLE_STRING, pattern, length);
  if (!g_hash_table_contains(encoder->automata, key))
    g_hash_table_insert(encoder->automata, key,
                        (void *)automaton_compile(encoder->arena, pattern, length));
  return g_hash_table_lookup(encoder->automata, key);
}

void encoder_imply(Encoder *encoder, Term premise, Term conclusion) {
  solver_assume(encoder->solver, term_implies(encoder->logic, premise, conclusion));
}

const RuleValue *encoder_evaluate(Encoder *encoder, ExprKind kind, const char *name,
                                  const RuleValue *const *operands, size_t count) {
  /* The evaluator looks at the second operand for a compiled pattern. */
  Expr blank = {0};
  Expr expr = {.kind = kind, .name = name, .count = count, .operands = (Expr *[]){&blank, &blank}};
  return rules_apply(encoder->arena, &expr, operands);
}
