#include "support_service.h"

#include <arpa/inet.h>
#include <openssl/core_names.h>
#include <openssl/pem.h>
#include <sqlite3.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { KEY_BYTES = 256, PATIENCE_SECONDS = 60 };

static EVP_PKEY *key(void) {
  static EVP_PKEY *made;
  if (!made) made = EVP_RSA_gen(KEY_BYTES * 8);
  return made;
}

static const char *base64url(const void *bytes, size_t length) {
  g_autofree char *text =
      g_strdelimit(g_strdelimit(g_base64_encode(bytes, length), "+", '-'), "/", '_');
  return text_of("%.*s", (int)strcspn(text, "="), text);
}

const char *certificates_path(void) {
  X509 *certificate = X509_new();
  X509_gmtime_adj(X509_getm_notBefore(certificate), 0);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 0);
  X509_set_pubkey(certificate, key());
  X509_sign(certificate, key(), EVP_sha256());
  BIO *pem = BIO_new(BIO_s_mem());
  PEM_write_bio_X509(pem, certificate);
  char *text = NULL;
  size_t length = BIO_get_mem_data(pem, &text);
  g_autoptr(json_t) json = json_pack("{ss%}", "k", text, length);
  BIO_free(pem);
  X509_free(certificate);
  return scratch_file("certificates.json", json_text_at(json, ""));
}

const char *jwks_path(void) {
  BIGNUM *modulus = NULL;
  guchar bytes[KEY_BYTES];
  EVP_PKEY_get_bn_param(key(), OSSL_PKEY_PARAM_RSA_N, &modulus);
  BN_bn2bin(modulus, bytes);
  BN_free(modulus);
  return scratch_file("jwks.json",
                      text_of("{\"keys\": [{\"kid\": \"k\", \"n\": \"%s\", \"e\": \"AQAB\"}]}",
                              base64url(bytes, sizeof bytes)));
}

static const char *token_part(const char *json) {
  g_autofree char *text = g_strdelimit(g_strdup(json), "'", '"');
  return base64url(text, strlen(text));
}

const char *signed_token(const char *header, const char *claims) {
  const char *text = text_of("%s.%s", token_part(header), token_part(claims));
  guchar signature[KEY_BYTES];
  size_t length = sizeof signature;
  EVP_MD_CTX *context = EVP_MD_CTX_new();
  EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key());
  EVP_DigestSign(context, signature, &length, (const guchar *)text, strlen(text));
  EVP_MD_CTX_free(context);
  return text_of("%s.%s", text, base64url(signature, length));
}

const char *credentials(const char *uid) {
  return text_of("X-Firebase-AppCheck: %s\r\nAuthorization: Bearer %s\r\n",
                 signed_token(RS256, "{" APP_CLAIMS "," UNTIL_2100 ", 'sub': 'app'}"),
                 signed_token(RS256, text_of("{" ID_CLAIMS "," UNTIL_2100 ", 'sub': '%s'}", uid)));
}

/* A test that fails leaves no service behind. */
static void stop_with_parent(void *unused) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
}

Running start_program(const char *const *argv) {
  Running running = {0};
  int output = -1;
  char line[256] = "";
  assert_true(g_spawn_async_with_pipes(NULL, (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                                       stop_with_parent, NULL, &running.pid, NULL, &output, NULL,
                                       NULL));
  running.output = fdopen(output, "r");
  assert_non_null(fgets(line, sizeof line, running.output));
  assert_contains(line, " on http://127.0.0.1:");
  running.port = (int)strtol(strrchr(line, ':') + 1, NULL, 10);
  return running;
}

int stop_program(Running running, int signal_number) {
  int status = 0;
  kill(running.pid, signal_number);
  waitpid(running.pid, &status, 0);
  fclose(running.output);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int send_request(Running service, const char *text) {
  struct sockaddr_in address = {AF_INET, htons(service.port), {htonl(INADDR_LOOPBACK)}};
  struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
  int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  assert_int_equal(connect(client, (struct sockaddr *)&address, sizeof address), 0);
  assert_int_equal(send(client, text, strlen(text), MSG_NOSIGNAL), strlen(text));
  return client;
}

Reply read_reply(int socket) {
  char text[4096] = "";
  recv(socket, text, sizeof text - 1, MSG_WAITALL);
  close(socket);
  Reply reply = {.text = text_of("%s", text), .body = ""};
  const char *gap = strstr(reply.text, "\r\n\r\n");
  if (!gap || !g_str_has_suffix(text, "}")) return reply;
  assert_contains(text, "Content-Type: application/json\r\n");
  reply.status = (int)strtol(text + strlen("HTTP/1.1 "), NULL, 10);
  reply.body = gap + strlen("\r\n\r\n");
  return reply;
}

const char *accept_request(const char *wave_id, const char *headers) {
  return text_of("POST /lanterns/wave/%s/accept HTTP/1.1\r\nHost: test\r\n%s\r\n", wave_id,
                 headers);
}

const char *reply_at(Reply reply, const char *path) {
  g_autoptr(json_t) json = json_loads(reply.body, 0, NULL);
  return text_of("%s", json_text_at(json, path));
}

static int append_row(void *joined, int count, char **columns, char **names) {
  g_string_append_printf(joined, "%s ", columns[0]);
  return 0;
}

const char *query_database(const char *database, const char *sql) {
  sqlite3 *sqlite = NULL;
  g_autoptr(GString) joined = g_string_new("");
  sqlite3_open(scratch_path(database), &sqlite);
  if (sqlite3_exec(sqlite, sql, append_row, joined, NULL) != SQLITE_OK)
    fail_msg("%s: %s", sql, sqlite3_errmsg(sqlite));
  sqlite3_close(sqlite);
  return text_of("%s", g_strchomp(joined->str));
}
