#include "rules/diff/witness/witness.h"

#include "rules/suite/suite.h"

#include <math.h>
#include <string.h>

/* Shrinking tries one removal at a time, so it leaves long lists and wide maps to their size. */
enum { MAX_SHRUNK_MEMBERS = 48, SHRINK_PASSES = 2, PLAIN_BYTES = 700, PLAIN_DIGITS = 3 };

/* Far apart, and at different times of the day, the week and the year. */
static const char *const CLOCKS[] = {"2020-01-01T00:00:00Z", "2026-01-01T00:00:00Z",
                                     "2041-06-15T13:37:11.5Z", "2063-03-12T07:05:30Z",
                                     "2089-12-31T23:59:59Z"};

typedef struct Shrinking {
  Claim claim;
  json_t *witness;
  int64_t deadline;
  bool idle; /* the witness may be an update of nothing */
} Shrinking;

/* An update that names no field is a real request, but it tells a reviewer little. */
static bool updates_nothing(const json_t *witness) {
  const json_t *request = witness_case(witness);
  const json_t *writes = json_object_get(request, "writes");
  const json_t *write = writes ? json_array_get(writes, 0) : request;
  return strcmp(json_text(write, "op"), "update") == 0 &&
         !json_object_size(json_object_get(write, "data"));
}

static bool still_holds(Shrinking *shrinking) {
  return (shrinking->idle || !updates_nothing(shrinking->witness)) &&
         g_get_monotonic_time() < shrinking->deadline &&
         witness_confirm(shrinking->claim, shrinking->witness);
}

/* Sets a member to `value`, which it takes, or removes it for NULL, if the witness then holds. */
static bool try_member(Shrinking *shrinking, json_t *object, const char *key, json_t *value) {
  g_autoptr(json_t) before = json_copy(object);
  if (value)
    json_object_set_new(object, key, value);
  else
    json_object_del(object, key);
  if (still_holds(shrinking)) return true;
  json_object_clear(object);
  json_object_update(object, before);
  return false;
}

static bool is_typed_value(const json_t *value) {
  return json_object_size(value) == 1 &&
         json_object_iter_key(json_object_iter((json_t *)value))[0] == '$';
}

static void shrink_fields(Shrinking *shrinking, json_t *object);

/* Removes the items from `first` on that are not needed. */
static void drop_items(Shrinking *shrinking, json_t *array, size_t first) {
  for (size_t i = MIN(json_array_size(array), MAX_SHRUNK_MEMBERS); i-- > first;) {
    g_autoptr(json_t) item = json_incref(json_array_get(array, i));
    json_array_remove(array, i);
    if (!still_holds(shrinking)) json_array_insert(array, i, item);
  }
}

static void shorten_float(Shrinking *shrinking, json_t *object, const char *key, double number) {
  const double shorter[] = {floor(number) + 0.5, round(number * 100) / 100};
  for (size_t i = 0; i < G_N_ELEMENTS(shorter); i++) {
    if (isfinite(shorter[i]) && shorter[i] != floor(shorter[i]) &&
        try_member(shrinking, object, key, json_real(shorter[i])))
      return;
  }
}

static void simplify_field(Shrinking *shrinking, json_t *object, const char *key) {
  json_t *value = json_object_get(object, key);
  json_t *stamp = json_object_get(value, "$timestamp");
  if (stamp && json_equal(stamp, json_object_get(witness_case(shrinking->witness), "time")) &&
      try_member(shrinking, object, key, json_pack("{sb}", "$serverTimestamp", true)))
    return;
  bool is_odd = json_is_real(value) || json_is_array(value) ||
                (json_is_object(value) && !stamp && !json_object_get(value, "$serverTimestamp"));
  if (is_odd && (try_member(shrinking, object, key, json_integer(1)) ||
                 try_member(shrinking, object, key, json_string("other"))))
    return;
  value = json_object_get(object, key);
  if (json_is_real(value)) {
    shorten_float(shrinking, object, key, json_real_value(value));
    return;
  }
  drop_items(shrinking, value, 0);
  if (!is_typed_value(value)) shrink_fields(shrinking, value);
}

static GStrv keys_of_new(json_t *object) {
  g_autoptr(GStrvBuilder) keys = g_strv_builder_new();
  void *member = json_object_iter(object);
  for (int i = 0; member && i < MAX_SHRUNK_MEMBERS;
       i++, member = json_object_iter_next(object, member))
    g_strv_builder_add(keys, json_object_iter_key(member));
  return g_strv_builder_end(keys);
}

static void shrink_fields(Shrinking *shrinking, json_t *object) {
  g_auto(GStrv) keys = keys_of_new(object);
  for (char **key = keys; *key; key++) {
    if (!try_member(shrinking, object, *key, NULL)) simplify_field(shrinking, object, *key);
  }
}

/* An `update` shows what changes, where a `set` repeats the whole document. */
static void write_as_update(Shrinking *shrinking, json_t *write) {
  const char *path = json_string_value(json_object_get(write, "path"));
  json_t *before = json_object_get(json_object_get(shrinking->witness, "documents"), path);
  g_autoptr(json_t) after = json_incref(json_object_get(write, "data"));
  if (!before || strcmp(json_text(write, "op"), "set") != 0 || json_object_get(write, "merge"))
    return;
  g_autoptr(json_t) changes = json_object();
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(before, key, value) {
    if (!json_object_get(after, key))
      json_object_set_new(changes, key, json_pack("{sb}", "$delete", true));
  }
  json_object_foreach(after, key, value) {
    if (!json_equal(value, json_object_get(before, key))) json_object_set(changes, key, value);
  }
  json_object_foreach(changes, key, value) {
    if (strpbrk(key, ".`~*/[]")) return;
  }
  json_object_set(write, "data", changes);
  if (!try_member(shrinking, write, "op", json_string("update")))
    json_object_set(write, "data", after);
}

/* A token keeps the claims that every real one has, if the rules ask for them. */
static void shrink_caller(Shrinking *shrinking, json_t *request) {
  static const char *const KEPT[] = {"firebase", "email_verified", "email", NULL};
  json_t *auth = json_object_get(request, "auth");
  if (!json_is_object(auth) || try_member(shrinking, request, "auth", json_null())) return;
  json_t *token = json_object_get(auth, "token");
  g_auto(GStrv) keys = keys_of_new(token);
  for (char **key = keys; *key; key++) {
    if (!g_strv_contains(KEPT, *key) && !try_member(shrinking, token, *key, NULL))
      simplify_field(shrinking, token, *key);
  }
  if (json_object_size(token) == 0) json_object_del(auth, "token");
}

static void shrink_request(Shrinking *shrinking, json_t *request) {
  static const char *const OPTIONAL[] = {"where", "orderBy", "limit", "offset", "select", "group"};
  for (size_t i = 0; i < G_N_ELEMENTS(OPTIONAL); i++) {
    json_t *member = json_object_get(request, OPTIONAL[i]);
    if (member && !try_member(shrinking, request, OPTIONAL[i], NULL))
      drop_items(shrinking, member, 0);
  }
  /* The first write is the one that the change is about. */
  json_t *writes = json_object_get(request, "writes");
  drop_items(shrinking, writes, 1);
  for (size_t i = 0; i < json_array_size(writes); i++)
    shrink_fields(shrinking, json_object_get(json_array_get(writes, i), "data"));
}

/* The document that the request meets stays: it is what is at stake. */
static void shrink_documents(Shrinking *shrinking, const json_t *request) {
  const json_t *writes = json_object_get(request, "writes");
  json_t *documents = json_object_get(shrinking->witness, "documents");
  const char *met = json_text(writes ? json_array_get(writes, 0) : request, "path");
  g_auto(GStrv) paths = keys_of_new(documents);
  for (char **path = paths; *path; path++) {
    if (strcmp(*path, met) == 0 || !try_member(shrinking, documents, *path, NULL))
      shrink_fields(shrinking, json_object_get(documents, *path));
  }
}

static void drop_time(Shrinking *shrinking, json_t *request) {
  g_autoptr(json_t) time = json_incref(json_object_get(request, "time"));
  for (size_t i = 0; i < G_N_ELEMENTS(CLOCKS); i++) {
    if (try_member(shrinking, request, "time", json_string(CLOCKS[i]))) continue;
    json_object_set(request, "time", time);
    return;
  }
  json_object_del(request, "time");
}

static void replace_nulls(json_t *fields) {
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(fields, key, value) {
    if (json_is_null(value))
      json_object_set_new(fields, key, json_string("any"));
    else
      replace_nulls(value);
  }
}

/* The solver's first choice for a free value is null. They change together, as some must agree. */
static void name_free_values(Shrinking *shrinking) {
  g_autoptr(json_t) trial = json_deep_copy(shrinking->witness);
  const json_t *cases = json_object_get(trial, "cases");
  replace_nulls(json_object_get(trial, "documents"));
  for (size_t i = 0; i < json_array_size(cases); i++) {
    const json_t *writes = json_object_get(json_array_get(cases, i), "writes");
    for (size_t j = 0; j < json_array_size(writes); j++) replace_nulls(json_array_get(writes, j));
  }
  if (witness_confirm(shrinking->claim, trial)) json_object_update(shrinking->witness, trial);
}

static void write_as_updates(Shrinking *shrinking, json_t *request) {
  json_t *writes = json_object_get(request, "writes");
  for (size_t i = 0; i < json_array_size(writes); i++)
    write_as_update(shrinking, json_array_get(writes, i));
}

static void unwrap_lone_write(json_t *request) {
  json_t *writes = json_object_get(request, "writes");
  if (json_array_size(writes) != 1) return;
  json_object_update(request, json_array_get(writes, 0));
  json_object_del(request, "writes");
}

void witness_shrink(Claim claim, json_t *witness, int64_t deadline) {
  Shrinking shrinking = {claim, witness, deadline, .idle = true};
  name_free_values(&shrinking);
  json_t *cases = json_object_get(witness, "cases");
  json_t *request = witness_case(witness);
  size_t index = 0;
  json_t *each = NULL;
  json_array_foreach(cases, index, each) write_as_updates(&shrinking, each);
  shrinking.idle = updates_nothing(witness);
  for (int pass = 0; pass < SHRINK_PASSES; pass++) {
    shrink_caller(&shrinking, request);
    json_array_foreach(cases, index, each) shrink_request(&shrinking, each);
    shrink_documents(&shrinking, request);
  }
  drop_time(&shrinking, request);
  json_array_foreach(cases, index, each) unwrap_lone_write(each);
}

/* How far the numbers in `json` are from small whole ones. */
static size_t oddness(json_t *json) {
  enum { OF_A_FLOAT = 8 };
  if (json_is_number(json)) {
    g_autofree char *text = json_dumps(json, JSON_ENCODE_ANY);
    return json_is_real(json) ? OF_A_FLOAT + strlen(text) : strlen(text) - 1;
  }
  size_t sum = 0;
  const char *key = NULL;
  json_t *member = NULL;
  json_object_foreach(json, key, member) sum += oddness(member);
  for (size_t i = 0; i < json_array_size(json); i++) sum += oddness(json_array_get(json, i));
  return sum;
}

size_t witness_clumsiness(const json_t *witness) {
  g_autofree char *text = json_dumps(witness, JSON_COMPACT);
  size_t length = strlen(text);
  size_t flaws = updates_nothing(witness) +
                 2U * (json_object_get(witness_case(witness), "time") != NULL) +
                 4U * (strstr(text, "{\"$float\":") != NULL);
  size_t odd = oddness((json_t *)witness);
  return flaws * SUITE_MAX_BYTES + (length > PLAIN_BYTES ? length : 0) +
         (odd > PLAIN_DIGITS ? odd : 0);
}
