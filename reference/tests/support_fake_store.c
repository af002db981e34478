#include "support_fake_store.h"

#include "sim/base/value_order.h"
#include "sim/stores/request.h"

const riffle_value *fake_json(riffle_pool *pool, const char *text) {
  g_autoptr(GString) json_text = g_string_new("");
  while (*text) {
    if (*text == '@') {
      double seconds = g_ascii_strtod(text + 1, (char **)&text);
      TimestampText time =
          timestamp_format(TIMESTAMP_SCENARIO_START + (riffle_time)(seconds * RIFFLE_SECOND));
      g_string_append_printf(json_text, "{\"$timestamp\": \"%s\"}", time.text);
    } else {
      g_string_append_c(json_text, *text == '\'' ? '"' : *text);
      text++;
    }
  }
  g_auto(Problem) problem = {0};
  g_autoptr(json_t) json = json_loads(json_text->str, JSON_DECODE_ANY, NULL);
  if (!json) fail_msg("not JSON: %s", json_text->str);
  return value_from_json(pool, json, &problem);
}

const char *fake_text(const riffle_value *value) {
  g_autoptr(json_t) json = value_to_new_json(value);
  g_autofree char *text = json_dumps(json, JSON_ENCODE_ANY);
  return text_of("%s", text);
}

static const riffle_value *with(FakeStore *store, const riffle_value *map, const char *key,
                                const riffle_value *value) {
  return riffle_with(store->pool, map, &(riffle_entry){key, value}, 1);
}

static const riffle_value *select_documents(FakeStore *store, const riffle_request *request) {
  const riffle_value *const *filter = riffle_find(request->argument, "where")->items[0]->items;
  const char *prefix = text_of("%s/", request->target->text);
  g_autoptr(GPtrArray) found = g_ptr_array_new();
  for (size_t i = 0; i < store->documents->length; i++) {
    riffle_field document = store->documents->fields[i];
    const riffle_value *value = riffle_find(document.value, filter[0]->text);
    if (!value || !g_str_has_prefix(document.key->text, prefix)) continue;
    int order = value_compare(value, filter[2]);
    if (order > 0 || (order < 0 && strcmp(filter[1]->text, "<=") != 0)) continue;
    const riffle_value *id = riffle_string(store->pool, document.key->text + strlen(prefix));
    g_ptr_array_add(found,
                    (void *)RIFFLE_MAP_OF(store->pool, {"id", id}, {"data", document.value}));
  }
  return riffle_list(store->pool, (const riffle_value **)found->pdata, found->len);
}

static const riffle_value *updated(FakeStore *store, const riffle_value *fields, const char *path,
                                   const riffle_value *value) {
  const char *dot = strchr(path, '.');
  if (!dot) return with(store, fields, path, value);
  const char *outer = text_of("%.*s", (int)(dot - path), path);
  return with(store, fields, outer, updated(store, riffle_find(fields, outer), dot + 1, value));
}

static void apply_write(FakeStore *store, const riffle_value *write) {
  int64_t kind = write->items[0]->integer;
  const char *path = write->items[1]->text;
  const riffle_value *data = write->items[2];
  const riffle_value *fields = riffle_find(store->documents, path);
  assert_true((kind == RIFFLE_CREATE) == (fields == NULL));
  for (size_t i = 0; i < data->length; i++)
    fields = updated(store, fields, data->fields[i].key->text, data->fields[i].value);
  store->documents = with(store, store->documents, path, kind == RIFFLE_DELETE ? NULL : fields);
}

static const riffle_value *run_sql(FakeStore *store, const riffle_request *request) {
  const char *sql = request->target->text;
  g_string_append_len(store->log, sql, (gssize)strcspn(sql, " "));
  if (g_str_has_suffix(sql, "FOR UPDATE")) g_string_append(store->log, " FOR UPDATE");
  for (size_t i = 0; riffle_item(request->argument, i); i++) {
    const riffle_value *parameter = request->argument->items[i];
    if (parameter->type == RIFFLE_STRING)
      g_string_append_printf(store->log, " %s", parameter->text);
  }
  g_string_append(store->log, "; ");
  return request->op == RIFFLE_OP_QUERY ? riffle_item(store->rows, store->queries++) : NULL;
}

static const riffle_value *perform(FakeStore *store, const riffle_request *request) {
  switch (request->op) {
  case RIFFLE_OP_QUERY:
  case RIFFLE_OP_EXEC: return run_sql(store, request);
  case RIFFLE_OP_GET: return riffle_find(store->documents, request->target->text);
  case RIFFLE_OP_SELECT: return select_documents(store, request);
  case RIFFLE_OP_COMMIT:
    for (size_t i = 0; i < request->argument->length; i++)
      apply_write(store, request->argument->items[i]);
    return NULL;
  case RIFFLE_OP_NOW: return riffle_timestamp(store->pool, TIMESTAMP_SCENARIO_START);
  case RIFFLE_OP_NEW_ID: return riffle_format(store->pool, "id%d", ++store->ids);
  case RIFFLE_OP_CHOOSE:
    return store->choice ? riffle_integer(store->pool, store->choice) : request->argument;
  case RIFFLE_OP_EMIT:
    store->emits++;
    store->emitted = with(store, NULL, request->target->text, request->argument);
    return NULL;
  default: assert_int_equal(request->op, RIFFLE_OP_ROLLBACK); return NULL;
  }
}

static riffle_answer answer(void *context, const riffle_request *request) {
  FakeStore *store = context;
  bool can_fail = request_is_store_call(request) && request->op != RIFFLE_OP_ROLLBACK;
  if (!can_fail) return (riffle_answer){.value = perform(store, request)};
  if (++store->calls == store->interrupted_call)
    store->documents = fake_json(store->pool, store->interruption);
  if (store->calls != store->failing_call) return (riffle_answer){.value = perform(store, request)};
  if (store->failure_lands) perform(store, request);
  return (riffle_answer){.code = riffle_string(store->pool, store->failure)};
}

FakeStore *fake_store(riffle_store kind, const char *content) {
  static FakeStore store;
  if (store.pool) {
    riffle_close(store.db);
    riffle_pool_free(store.pool);
    g_string_free(store.log, TRUE);
  }
  store = (FakeStore){.pool = riffle_pool_new(), .log = g_string_new("")};
  store.db = riffle_open((riffle_driver){kind, answer, &store}, store.pool);
  store.documents = store.rows = fake_json(store.pool, content);
  return &store;
}

int fail_each_call(riffle_store kind, const char *content, bool (*operation)(FakeStore *store)) {
  for (int call = 1;; call++) {
    FakeStore *store = fake_store(kind, content);
    const riffle_value *before = store->documents;
    store->failing_call = call;
    store->failure = "BROKEN";
    bool done = operation(store);
    assert_true(done == (store->calls < call));
    if (done) return store->calls;
    assert_string_equal(riffle_last_error(store->db).code, "BROKEN");
    assert_ptr_equal(store->documents, before);
    assert_int_equal(store->emits, 0);
    assert_true(!strstr(store->log->str, "COMMIT"));
  }
}
