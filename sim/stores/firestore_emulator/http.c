#include "sim/stores/firestore_emulator/http.h"

#include <curl/curl.h>

enum { CONNECT_SECONDS = 5, POLL_MILLISECONDS = 10, MAX_REPLY_BYTES = 256 * 1024 * 1024 };

struct Http {
  char *origin;
  CURLM *multi;
};

struct Exchange {
  Http *http;
  CURL *easy;
  struct curl_slist *headers;
  GString *reply;
  bool over;
  CURLcode result;
};

Http *http_new(const char *origin) {
  curl_global_init(CURL_GLOBAL_NOTHING);
  Http *http = g_new(Http, 1);
  *http = (Http){g_strdup(origin), curl_multi_init()};
  return http;
}

void http_free(Http *http) {
  curl_multi_cleanup(http->multi);
  curl_global_cleanup();
  g_free(http->origin);
  g_free(http);
}

static size_t receive(char *bytes, G_GNUC_UNUSED size_t one, size_t count, void *context) {
  GString *reply = context;
  if (reply->len + count > MAX_REPLY_BYTES) return 0;
  g_string_append_len(reply, bytes, (gssize)count);
  return count;
}

static struct curl_slist *headers_for(const char *bearer) {
  struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
  headers = curl_slist_append(headers, "Expect:");
  if (!bearer) return headers;
  g_autofree char *authorization = g_strconcat("Authorization: Bearer ", bearer, NULL);
  return curl_slist_append(headers, authorization);
}

Exchange *http_send(Http *http, const char *method, const char *path, const char *bearer,
                    json_t *body) {
  CURL *easy = curl_easy_init();
  Exchange *exchange = g_new(Exchange, 1);
  *exchange = (Exchange){http, easy, headers_for(bearer), .reply = g_string_new(NULL)};
  g_autofree char *url = g_strconcat(http->origin, path, NULL);
  g_autofree char *text = json_dumps(body, JSON_COMPACT);
  json_decref(body);
  curl_easy_setopt(easy, CURLOPT_URL, url);
  curl_easy_setopt(easy, CURLOPT_PROXY, "");
  curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, method);
  curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, text);
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, exchange->headers);
  /* libcurl would send a commit again if a connection that it had reused turned out dead. */
  curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
  curl_easy_setopt(easy, CURLOPT_TIMEOUT, (long)HTTP_TIMEOUT_SECONDS);
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, exchange->reply);
  curl_easy_setopt(easy, CURLOPT_PRIVATE, exchange);
  curl_multi_add_handle(http->multi, easy);
  return exchange;
}

static void make_progress(Http *http) {
  int count = 0;
  curl_multi_perform(http->multi, &count);
  for (CURLMsg *message; (message = curl_multi_info_read(http->multi, &count));) {
    void *ended = NULL;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &ended);
    ((Exchange *)ended)->over = true;
    ((Exchange *)ended)->result = message->data.result;
  }
}

bool exchange_wait(Exchange *exchange, int milliseconds) {
  gint64 deadline = g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND;
  for (;;) {
    make_progress(exchange->http);
    if (exchange->over) return true;
    if (milliseconds != HTTP_UNTIL_DONE && g_get_monotonic_time() >= deadline) return false;
    curl_multi_poll(exchange->http->multi, NULL, 0, POLL_MILLISECONDS, NULL);
  }
}

json_t *exchange_to_new_json(const Exchange *exchange, Problem *problem) {
  const char *origin = exchange->http->origin;
  if (exchange->result != CURLE_OK) {
    problem_set(problem, "cannot reach a Firestore emulator at %s: %s", origin,
                curl_easy_strerror(exchange->result));
    return NULL;
  }
  json_t *json = json_loadb(exchange->reply->str, exchange->reply->len, JSON_ALLOW_NUL, NULL);
  long status = 0;
  curl_easy_getinfo(exchange->easy, CURLINFO_RESPONSE_CODE, &status);
  bool explained = json_is_string(json_object_get(json_object_get(json, "error"), "status"));
  if (json && (status == 200 || explained)) return json;
  json_decref(json);
  problem_set(problem, "%s does not answer as a Firestore emulator does (HTTP status %ld)", origin,
              status);
  return NULL;
}

void exchange_free(Exchange *exchange) {
  if (!exchange) return;
  curl_multi_remove_handle(exchange->http->multi, exchange->easy);
  curl_easy_cleanup(exchange->easy);
  curl_slist_free_all(exchange->headers);
  g_string_free(exchange->reply, TRUE);
  g_free(exchange);
}
