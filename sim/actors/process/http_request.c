#include "sim/actors/process/http_request.h"

#include "sim/actors/process/command.h"
#include "sim/base/timestamp.h"
#include "sim/base/value_json.h"

#include <stdlib.h>
#include <string.h>

static json_t *to_new_json(const riffle_value *value) {
  if (value->type == RIFFLE_TIMESTAMP) return json_string(timestamp_format(value->time).text);
  if (value->type != RIFFLE_LIST && value->type != RIFFLE_MAP) return value_to_new_json(value);
  json_t *json = value->type == RIFFLE_LIST ? json_array() : json_object();
  for (size_t i = 0; i < value->length; i++) {
    if (value->type == RIFFLE_LIST)
      json_array_append_new(json, to_new_json(value->items[i]));
    else
      json_object_set_new_nocheck(json, value->fields[i].key->text,
                                  to_new_json(value->fields[i].value));
  }
  return json;
}

const riffle_value *http_json_text(riffle_pool *pool, const riffle_value *value) {
  g_autoptr(json_t) json = to_new_json(value);
  g_autofree char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
  return riffle_string(pool, text ? text : "");
}

static void add_default(GString *text, const char *name, const char *value) {
  g_autofree char *start = g_strdup_printf("\n%s:", name);
  if (!strcasestr(text->str, start)) g_string_append_printf(text, "%s: %s\r\n", name, value);
}

const riffle_value *http_request_text(riffle_pool *pool, const ServerRequest *request,
                                      Problem *problem) {
  if (!g_regex_match_simple("^[A-Za-z-]+\\z", request->method, G_REGEX_RAW, 0))
    problem_set(problem, "`method` must be a word such as \"POST\"");
  if (*request->path != '/') problem_set(problem, "`path` must begin with a slash");
  g_autofree char *method = g_ascii_strup(request->method, -1);
  g_autofree char *path = g_uri_escape_string(request->path, "!$&'()*+,;=:@/?%[]", false);
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "%s %s HTTP/1.1\r\n", method, path);
  for (const char *const *header = request->headers; *header; header++) {
    if (strpbrk(*header, "\r\n")) problem_set(problem, "a header cannot hold a line break");
    g_string_append_printf(text, "%s\r\n", *header);
  }
  add_default(text, "Host", riffle_format(pool, "localhost:%d", SERVER_PORT)->text);
  add_default(text, "Connection", "close");
  if (request->is_json) add_default(text, "Content-Type", "application/json");
  if (request->body || !g_str_equal(method, "GET"))
    add_default(text, "Content-Length",
                riffle_format(pool, "%zu", request->body ? request->body->length : 0)->text);
  g_string_append(text, "\r\n");
  if (request->body) g_string_append_len(text, request->body->text, (gssize)request->body->length);
  return problem->message ? NULL : riffle_text(pool, RIFFLE_BYTES, text->str, text->len);
}
