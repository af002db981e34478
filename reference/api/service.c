#include "service.h"

#include <string.h>

static const char PATH_PREFIX[] = "/lanterns/wave/";
static const char PATH_SUFFIX[] = "/accept";
static const char BEARER[] = "Bearer ";

static HttpReply refuse(const HttpRequest *request, int status, const char *code,
                        const char *message) {
  return (HttpReply){.answer = lanterns_refusal(request->pool, status, code, message)};
}

static HttpReply with_header(HttpReply reply, const char *name, const char *value) {
  return (HttpReply){reply.answer, name, value};
}

static HttpReply refuse_token(const HttpRequest *request, const char *name, TokenVerdict verdict) {
  const char *code =
      riffle_format(request->pool, "%s_%s", name, verdict.expired ? "EXPIRED" : "INVALID")->text;
  return with_header(refuse(request, 401, code, verdict.reason), "WWW-Authenticate", "Bearer");
}

/* NULL if the path is not the route's. An id that does not decode to UTF-8 becomes "". */
static char *wave_id_new(const char *path) {
  if (!g_str_has_prefix(path, PATH_PREFIX)) return NULL;
  const char *rest = path + strlen(PATH_PREFIX);
  if (!g_str_has_suffix(rest, PATH_SUFFIX)) return NULL;
  g_autofree char *id = g_uri_unescape_segment(rest, strrchr(rest, '/'), NULL);
  return g_strdup(id && g_utf8_validate(id, -1, NULL) ? id : "");
}

static const char *bearer_token(const HttpRequest *request) {
  const char *header = http_header(request, "Authorization");
  if (!header || g_ascii_strncasecmp(header, BEARER, strlen(BEARER)) != 0) return NULL;
  return header + strlen(BEARER);
}

static HttpReply accept_wave(const Service *service, const HttpRequest *request,
                             const char *wave_id, const char *uid) {
  riffle_db *db = document_file_connect(service->documents, request->pool);
  HttpReply reply = {0};
  if (!lanterns_accept(db, wave_id, uid, &reply.answer))
    reply = refuse(request, 503, "STORE_UNAVAILABLE", riffle_last_error(db).message);
  riffle_close(db);
  return reply;
}

HttpReply service_handle(void *context, const HttpRequest *request) {
  const Service *service = context;
  g_autofree char *wave_id = wave_id_new(request->path);
  if (!wave_id) return refuse(request, 404, "NO_SUCH_ROUTE", "there is no such route");
  if (strcmp(request->method, "POST") != 0)
    return with_header(refuse(request, 405, "METHOD_NOT_ALLOWED", "use POST"), "Allow", "POST");

  riffle_time now = g_get_real_time();
  const char *app_token = http_header(request, "X-Firebase-AppCheck");
  TokenVerdict app = token_verify(&service->app_check, app_token, now, request->pool);
  if (!app.subject) return refuse_token(request, "APP_CHECK_TOKEN", app);
  TokenVerdict user = token_verify(&service->identity, bearer_token(request), now, request->pool);
  if (!user.subject) return refuse_token(request, "ID_TOKEN", user);

  int wait = rate_bucket_take(service->light, user.subject, g_get_monotonic_time());
  if (wait > 0)
    return with_header(refuse(request, 429, "RATE_LIMITED", "too many requests"), "Retry-After",
                       riffle_format(request->pool, "%d", wait)->text);
  return accept_wave(service, request, wave_id, user.subject);
}
