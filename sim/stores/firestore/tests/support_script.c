#include "sim/stores/firestore/tests/support_script.h"

#include "sim/base/timestamp.h"
#include "sim/base/value_text.h"

static const char *const WRITES[] = {"create", "set", "merge", "update", "delete", "verify"};

CallScript *script_on_new(Store *store, riffle_pool *pool) {
  CallScript *script = g_new(CallScript, 1);
  *script = (CallScript){.pool = pool, .store = store, .now = TIMESTAMP_SCENARIO_START};
  g_auto(Problem) problem = {0};
  assert_non_null(store);
  if (!store->methods->start(store, &script->position.shared, &problem))
    fail_msg("%s", problem.message);
  return script;
}

CallScript *script_new(FirestoreOptions options) {
  riffle_pool *pool = riffle_pool_new();
  g_auto(Problem) problem = {0};
  return script_on_new(firestore_new(pool, &options, &problem), pool);
}

void script_free(CallScript *script) {
  script->store->methods->free(script->store);
  riffle_pool_free(script->pool);
  g_free(script);
}

static const riffle_value *parse_json(riffle_pool *pool, const char *text) {
  if (!*text) return NULL;
  g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
  g_autoptr(json_t) json = json_loads(quoted, JSON_ALLOW_NUL, NULL);
  if (!json) fail_msg("not JSON: %s", text);
  g_auto(Problem) problem = {0};
  return value_from_json(pool, json, &problem);
}

static const riffle_value *write_of(riffle_pool *pool, const char *verb, const riffle_value *path,
                                    const riffle_value *data, const riffle_value *options) {
  int64_t kind = 0;
  while (kind < RIFFLE_VERIFY && !g_str_equal(verb, WRITES[kind])) kind++;
  assert_string_equal(verb, WRITES[kind]);
  const riffle_value *parts[] = {riffle_integer(pool, kind), path, data, options};
  return riffle_list(pool, parts, options ? 4 : 3);
}

static const riffle_value *writes_of(riffle_pool *pool, const riffle_value *list) {
  const riffle_value **writes = ARENA_NEW(pool_arena(pool), const riffle_value *, list->length);
  for (size_t i = 0; i < list->length; i++) {
    const riffle_value *item = list->items[i];
    writes[i] = write_of(
        pool, item->items[0]->text, item->items[1], riffle_item(item, 2), riffle_item(item, 3));
  }
  return riffle_list(pool, writes, list->length);
}

static const char *take_word(riffle_pool *pool, const char **rest) {
  size_t length = strcspn(*rest, " ");
  const char *word = riffle_text(pool, RIFFLE_STRING, *rest, length)->text;
  *rest += length + ((*rest)[length] == ' ');
  return word;
}

static void parse_call(riffle_pool *pool, const char *verb, const char *rest,
                       riffle_request *request) {
  if (g_str_equal(verb, "rollback") || g_str_equal(verb, "close")) {
    request->op = *verb == 'r' ? RIFFLE_OP_ROLLBACK : RIFFLE_OP_CLOSE;
    return;
  }
  request->op = RIFFLE_OP_COMMIT;
  if (g_str_equal(verb, "commit")) {
    request->argument = writes_of(pool, parse_json(pool, rest));
    return;
  }
  if (g_str_equal(verb, "get_all")) {
    request->op = RIFFLE_OP_GET_ALL;
    request->argument = parse_json(pool, rest);
    return;
  }
  const riffle_value *path = riffle_string(pool, take_word(pool, &rest));
  request->argument = parse_json(pool, rest);
  if (g_str_equal(verb, "get") || g_str_equal(verb, "query")) {
    request->op = *verb == 'g' ? RIFFLE_OP_GET : RIFFLE_OP_SELECT;
    request->target = path;
  } else {
    request->argument = RIFFLE_LIST_OF(pool, write_of(pool, verb, path, request->argument, NULL));
  }
}

typedef struct Taker {
  CallScript *script;
  int skip;
  GString *result;
} Taker;

static void describe(GString *text, riffle_op op, riffle_answer answer) {
  if (answer.code) {
    g_string_append(text, answer.code->text);
  } else if (op == RIFFLE_OP_GET || op == RIFFLE_OP_GET_ALL ||
             riffle_is(answer.value, RIFFLE_MAP)) {
    value_append_text(text, answer.value);
  } else if (op == RIFFLE_OP_SELECT) {
    for (size_t i = 0; i < answer.value->length; i++)
      g_string_append_printf(
          text, i ? " %s" : "%s", riffle_find(answer.value->items[i], "path")->text);
    if (answer.value->length == 0) g_string_append(text, "none");
  } else {
    g_string_append(text, "ok");
  }
}

static void take(StoreStep *step, const StoreSuccessor *successor) {
  Taker *taker = step->context;
  CallScript *script = taker->script;
  if (taker->skip-- != 0) return;
  script->answer = successor->answer;
  if (successor->committed) script->previous = step->state.shared;
  if (step->role != STORE_CHECK) {
    script->position.shared = successor->state.shared;
    memcpy(script->position.sessions, successor->state.sessions, sizeof script->position.sessions);
  }
  if (successor->answered)
    describe(taker->result, step->request->op, successor->answer);
  else
    g_string_append(taker->result, "waits");
  for (size_t i = 0; i < successor->event_count; i++) {
    g_string_append_printf(taker->result, " fires %zu ", successor->events[i].trigger);
    value_append_text(taker->result, successor->events[i].data);
  }
}

/* The verbs that are not calls. */
static bool inspect(CallScript *script, const StoreStep *step, const char *verb, GString *result) {
  static const char *const PHASES[] = {[STORE_BETWEEN_CALLS] = "between calls",
                                       [STORE_IN_FLIGHT] = "in flight",
                                       [STORE_URGENT] = "urgent"};
  Store *store = script->store;
  if (g_str_equal(verb, "phase")) {
    bool idle = !step->state.sessions[step->slot];
    g_string_append(result,
                    idle ? "idle" : PHASES[store->methods->phase(store, step->state, step->slot)]);
  } else if (g_str_equal(verb, "blockers")) {
    bool blockers[SCRIPT_SESSIONS] = {0};
    store->methods->blockers(
        store, step->state, step->slot, &script->requests[step->slot], blockers);
    for (int slot = 0; slot < SCRIPT_SESSIONS; slot++) {
      if (blockers[slot]) g_string_append_c(result, (char)('a' + slot));
    }
    if (result->len == 0) g_string_append(result, "none");
  } else if (g_str_equal(verb, "contents")) {
    value_append_text(result, store->methods->contents(store, step->state.shared));
  } else if (g_str_equal(verb, "advance")) {
    script->now += RIFFLE_SECOND;
    g_string_append(result, "ok");
  }
  return result->len > 0;
}

static bool parse_flag(riffle_pool *pool, const char *word, riffle_request *request,
                       StoreStep *step) {
  if (g_str_equal(word, "tx") || g_str_equal(word, "retry")) {
    request->transactional = true;
    request->may_retry = *word == 'r';
  } else if (g_str_equal(word, "abort") || g_str_equal(word, "lose")) {
    step->fault = *word == 'a' ? STORE_ABORT : STORE_LOST_REPLY;
  } else if (g_str_equal(word, "second")) {
    ((Taker *)step->context)->skip = 1;
  } else if (*word == '@') {
    const riffle_value *token = RIFFLE_MAP_OF(pool, {"admin", riffle_boolean(word[1] == 'a')});
    request->auth =
        word[1] ? RIFFLE_MAP_OF(pool, {"uid", riffle_string(pool, word + 1)}, {"token", token})
                : riffle_null();
  } else {
    return false;
  }
  return true;
}

const char *script_step(CallScript *script, const char *line) {
  riffle_pool *pool = script->pool;
  g_autoptr(GString) result = g_string_new(NULL);
  g_auto(Problem) problem = {0};
  ScriptPosition from = script->position;
  riffle_request request = {0};
  StoreStep step = {.request = &request,
                    .now = script->now,
                    .footprint = script->footprint,
                    .problem = &problem,
                    .yield = take,
                    .context = &(Taker){script, 0, result}};
  const char *who = take_word(pool, &line);
  if (!who[1])
    step.slot = (size_t)(*who - 'a');
  else if (g_str_equal(who, "setup"))
    step.role = STORE_SETUP;
  else
    step.role = STORE_CHECK;
  if (step.role == STORE_CHECK)
    from = (ScriptPosition){*who == 'p' ? script->previous : from.shared};
  step.state = (StoreState){from.shared, from.sessions, SCRIPT_SESSIONS};
  const char *verb = take_word(pool, &line);
  while (parse_flag(pool, verb, &request, &step)) verb = take_word(pool, &line);
  if (!inspect(script, &step, verb, result)) {
    if (g_str_equal(verb, "again"))
      request = script->requests[step.slot];
    else
      parse_call(pool, verb, line, &request);
    if (step.role == STORE_ACTOR) script->requests[step.slot] = request;
    script->store->methods->step(script->store, &step);
  }
  if (problem.message) return riffle_format(pool, "problem: %s", problem.message)->text;
  return riffle_string(pool, result->len ? g_strdelimit(result->str, "\"", '\'') : "blocked")->text;
}

void script_expect(CallScript *script, const char *const *lines) {
  for (; *lines; lines++) {
    const char *arrow = strstr(*lines, " -> ");
    g_autofree char *call = g_strndup(*lines, (size_t)(arrow - *lines));
    const char *result = script_step(script, call);
    if (!g_pattern_match_simple(arrow + strlen(" -> "), result))
      fail_msg(
          "%.300s\ngave: %s (%s)", *lines, result, riffle_as_string(script->answer.message, ""));
  }
}
