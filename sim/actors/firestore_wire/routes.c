#include "sim/actors/firestore_wire/routes.h"

#include <string.h>

#define VERSION "/v1/"

/* The slashes in projects/P/databases/D/documents. */
enum { ROOT_SLASHES = 4 };

static const struct {
  const char *verb, *call, *key;
} VERBS[] = {{":batchGet", "BatchGetDocuments", "database"},
             {":batchWrite", "BatchWrite", "database"},
             {":beginTransaction", "BeginTransaction", "database"},
             {":commit", "Commit", "database"},
             {":listCollectionIds", "ListCollectionIds", "parent"},
             {":rollback", "Rollback", "database"},
             {":runAggregationQuery", "RunAggregationQuery", "parent"},
             {":runQuery", "RunQuery", "parent"}};

/* "mask.fieldPaths=a" is a field of a field, and one that comes again makes a list. */
static void add_parameter(json_t *request, const char *name, const char *text) {
  g_auto(GStrv) keys = g_strsplit(name, ".", 2);
  const char *key = keys[0];
  if (key && keys[1]) {
    if (!json_object_get(request, key)) json_object_set_new(request, key, json_object());
    request = json_object_get(request, key);
    key = keys[1];
  }
  json_t *earlier = json_object_get(request, key);
  if (json_is_array(earlier))
    json_array_append_new(earlier, json_string(text));
  else
    json_object_set_new(request, key,
                        earlier ? json_pack("[Os]", earlier, text) : json_string(text));
}

static void add_parameters(json_t *request, const char *parameters) {
  static const char *const OF_EVERY_API[] = {"key", "alt", "$alt", "prettyPrint", NULL};
  GUriParamsIter each;
  g_uri_params_iter_init(&each, parameters, -1, "&", G_URI_PARAMS_WWW_FORM);
  for (;;) {
    g_autofree char *name = NULL;
    g_autofree char *text = NULL;
    if (!g_uri_params_iter_next(&each, &name, &text, NULL)) return;
    if (!g_strv_contains(OF_EVERY_API, name)) add_parameter(request, name, text);
  }
}

static const char *route_verb(const char *name, const char *verb, json_t *request) {
  for (size_t i = 0; i < G_N_ELEMENTS(VERBS); i++) {
    if (!g_str_equal(verb, VERBS[i].verb)) continue;
    json_object_set_new(request, VERBS[i].key, json_stringn(name, (size_t)(verb - name)));
    return VERBS[i].call;
  }
  return NULL;
}

static const char *route_collection(const char *method, const char *name, json_t **request) {
  const char *last = strrchr(name, '/');
  const bool creates = g_str_equal(method, "POST");
  if (!creates && !g_str_equal(method, "GET")) return NULL;
  if (creates) *request = json_pack("{so}", "document", *request);
  json_object_set_new(*request, "parent", json_stringn(name, (size_t)(last - name)));
  json_object_set_new(*request, "collectionId", json_string(last + 1));
  return creates ? "CreateDocument" : "ListDocuments";
}

static const char *route_document(const char *method, const char *name, json_t **request) {
  json_object_set_new(*request, "name", json_string(name));
  if (g_str_equal(method, "GET")) return "GetDocument";
  if (g_str_equal(method, "DELETE")) return "DeleteDocument";
  *request = json_pack("{so}", "document", *request);
  return g_str_equal(method, "PATCH") ? "UpdateDocument" : NULL;
}

const char *route_find(const char *method, const char *path, const char *parameters,
                       json_t **request) {
  if (!g_str_has_prefix(path, VERSION)) return NULL;
  const char *name = path + strlen(VERSION);
  size_t slashes = 0;
  for (const char *at = name; *at; at++) slashes += *at == '/';
  if (slashes < ROOT_SLASHES) return NULL;
  const char *verb = strrchr(strrchr(name, '/'), ':');
  const char *call = NULL;
  if (verb && g_str_equal(method, "POST"))
    call = route_verb(name, verb, *request);
  else if (slashes > ROOT_SLASHES)
    call = slashes % 2 ? route_collection(method, name, request)
                       : route_document(method, name, request);
  add_parameters(*request, parameters);
  return call;
}
