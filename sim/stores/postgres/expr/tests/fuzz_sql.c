/*
 * A libFuzzer target. The input is SQL, and then perhaps a NUL and its parameters as a JSON list.
 * It runs on the sample tables, as a setup does, and must leave them in a state that can be read.
 * Whatever follows a form feed is then sent by an actor.
 */
#include "sim/base/value_json.h"
#include "sim/stores/postgres/expr/tests/support_answer.h"

#include <sqlite3.h>
#include <string.h>

/* SQL can ask for any amount of work, so a statement is cut off after this many steps. */
enum { STEPS_PER_TICK = 100, MAX_TICKS = 300, INPUTS_PER_MODEL = 100 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static int ticks;

static int tick(void *unused) {
  return ++ticks > MAX_TICKS;
}

static int watch_connection(sqlite3 *db, char **message, const sqlite3_api_routines *api) {
  sqlite3_progress_handler(db, STEPS_PER_TICK, tick, NULL);
  return SQLITE_OK;
}

/* Setting up costs more than most inputs, and a store's states never change, so one is shared. */
static TestModel *sample_model(void) {
  static TestModel *model;
  static const void *start;
  static int uses;
  if (uses++ % INPUTS_PER_MODEL == 0) {
    sqlite3_auto_extension((void (*)(void))watch_connection);
    g_clear_pointer(&model, model_free);
    model = model_new();
    model_set_up(model, SAMPLE_TABLES);
    start = model->shared;
  }
  model->shared = start;
  model->session = NULL;
  return model;
}

static void take_last_successor(StoreStep *step, const StoreSuccessor *successor) {
  TestModel *model = step->context;
  model->shared = successor->state.shared;
  model->session = successor->state.sessions[0];
  model->answer = successor->answer;
}

/* One actor never waits, but pauses between the statements of a call. */
static void act(TestModel *model, const char *sql) {
  enum { MAX_STEPS = 20 };
  g_auto(Problem) problem = {0};
  riffle_request request = {.op = RIFFLE_OP_QUERY, .target = riffle_string(model->pool, sql)};
  model->answer = (riffle_answer){0};
  model->session = NULL;
  for (int i = 0; i < MAX_STEPS && !problem.message && !model->answer.value && !model->answer.code;
       i++) {
    const void *session = model->session;
    model->store->methods->step(model->store, &(StoreStep){{model->shared, &session, 1},
                                                           .request = &request,
                                                           .role = STORE_ACTOR,
                                                           .problem = &problem,
                                                           .yield = take_last_successor,
                                                           .context = model});
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  ticks = 0;
  TestModel *model = sample_model();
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
  if (call && !problem.message && !model->answer.code) act(model, call);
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
