/*
 * A libFuzzer target. The input is SQL, and then perhaps a NUL and its parameters as a JSON list.
 * It runs on the sample tables, as a setup does, and must leave them in a state that can be read.
 * Whatever follows a form feed is then sent by an actor.
 */
#include "sim/base/value_json.h"
#include "sim/stores/postgres/expr/tests/support_answer.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  TestModel *model = fuzzed_model(SAMPLE_TABLES);
  g_autoptr(GString) input = g_string_new_len((const char *)data, (gssize)size);
  size_t length = strlen(input->str);
  g_autoptr(json_t) json = length < size ? json_loads(input->str + length + 1, 0, NULL) : NULL;
  g_auto(Problem) problem = {0};
  const riffle_value *parameters =
      json_is_array(json) ? value_from_json(model->pool, json, &problem) : NULL;
  char *call = strchr(input->str, '\f');
  if (call) *call++ = '\0';
  riffle_op op = strchr(input->str, ';') ? RIFFLE_OP_EXEC : RIFFLE_OP_QUERY;
  if (!problem.message && model_exec(model, op, input->str, parameters, &problem))
    model->store->methods->contents(model->store, model->shared);
  if (!call || problem.message || model->answer.code) return 0;
  model->session = NULL;
  model_act(model,
            &(riffle_request){.op = RIFFLE_OP_QUERY, .target = riffle_string(model->pool, call)},
            &problem);
  return 0;
}

/* A random word, call or argument of the text, and where it starts. */
static GString *new_phrase(GRand *random, const char *text, size_t size, size_t *start) {
  *start = g_rand_int_range(random, 0, (int)size + 1);
  while (*start && !strchr(" (", text[*start - 1])) --*start;
  size_t end = *start;
  const char *stops = g_rand_boolean(random) ? " (),;" : g_rand_boolean(random) ? " ),;" : "),;";
  bool quoted = false;
  for (int depth = 0; end < size && (quoted || depth || !strchr(stops, text[end])); end++) {
    quoted ^= text[end] == '\'';
    if (!quoted) depth += (text[end] == '(') - (text[end] == ')');
  }
  return g_string_new_len(text + *start, (gssize)(end - *start));
}

/* Random bytes seldom parse, so this swaps a word or a bracketed phrase for one of another input.
 */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t most, unsigned seed) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  size_t start = 0;
  g_autoptr(GString) put = new_phrase(random, (const char *)other, other_size, &start);
  g_autoptr(GString) cut = new_phrase(random, (const char *)data, size, &start);
  g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
  g_string_erase(text, (gssize)start, (gssize)cut->len);
  g_string_insert_len(text, (gssize)start, put->str, (gssize)put->len);
  memcpy(out, text->str, MIN(text->len, most));
  return MIN(text->len, most);
}

/* With this defined, libFuzzer gives half of its turns to the crossover. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
  return LLVMFuzzerMutate(data, size, most);
}
