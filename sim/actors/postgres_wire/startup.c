/* The first message of a connection, which has no type letter. */
#include "sim/actors/postgres_wire/session.h"

#include <string.h>

enum {
  MAX_STARTUP_BYTES = 10000,
  PROTOCOL_MAJOR = 3,
  CANCEL_REQUEST = 80877102,
  SSL_REQUEST = 80877103,
  GSS_REQUEST = 80877104,
  TLS_HANDSHAKE = 0x16,
  BACKEND_PID = 4242
};

void session_refuse(WireSession *session, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *cause = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  problem_set(session->problem, "it sent a malformed message on PostgreSQL's protocol: %s", cause);
}

/* The store hears only of settings that could change what it does. */
static void add_setting(WireSession *session, const char *name, const char *value) {
  if (g_regex_match_simple(
          "^(user|database|(fallback_)?application_name|extra_float_digits|_pq_\\..*)$", name,
          G_REGEX_RAW | G_REGEX_CASELESS, 0))
    return;
  g_autofree char *pair = g_strdup_printf("%s=%s", name, value);
  if (g_regex_match_simple(
          "^(client_encoding='?(utf-?8|unicode|sql_ascii|auto)'?|datestyle=iso(, *mdy)?|"
          "timezone=(etc/)?(utc|gmt))$",
          pair, G_REGEX_RAW | G_REGEX_CASELESS, 0))
    return;
  if (!g_regex_match_simple("^[A-Za-z_][\\w.]*\\z", name, G_REGEX_RAW, 0)) {
    session_refuse(session, "a setting of the start-up message has no proper name");
    return;
  }
  g_autoptr(GString) literal = g_string_new(value);
  g_string_replace(literal, "'", "''", 0);
  g_queue_push_tail(&session->settings,
                    (void *)riffle_format(session->pool, "SELECT set_config('%s', '%s', false)",
                                          name, literal->str));
}

/* "-c NAME=VALUE" and "--NAME=VALUE", where a backslash keeps a space. */
static void add_options(WireSession *session, const char *options) {
  g_autoptr(GString) word = g_string_new(NULL);
  for (const char *at = options; *at;) {
    for (g_string_truncate(word, 0); *at && !g_ascii_isspace(*at); at++) {
      if (*at == '\\' && at[1]) at++;
      g_string_append_c(word, *at);
    }
    if (*at) at++;
    char *equals = strchr(word->str, '=');
    if (!equals) continue;
    *equals = '\0';
    const bool has_switch = g_str_has_prefix(word->str, "-c") || g_str_has_prefix(word->str, "--");
    add_setting(session, g_strdelimit(word->str + (has_switch ? 2 : 0), "-", '_'), equals + 1);
  }
}

static void greet(WireSession *session, bool asks_for_more) {
  static const char *const SETTINGS[][2] = {
      {"server_version", "15.0"},    {"server_encoding", "UTF8"},
      {"client_encoding", "UTF8"},   {"DateStyle", "ISO, MDY"},
      {"IntervalStyle", "postgres"}, {"TimeZone", "UTC"},
      {"integer_datetimes", "on"},   {"standard_conforming_strings", "on"},
      {"is_superuser", "on"},        {"session_authorization", "postgres"},
      {"in_hot_standby", "off"},     {"default_transaction_read_only", "off"}};
  GByteArray *bytes = session->held;
  const struct {
    char type;
    int first;
    bool has_second;
  } messages[] = {{'v', PROTOCOL_MAJOR << 16, true}, {'R', 0, false}, {'K', BACKEND_PID, true}};
  for (size_t i = asks_for_more ? 0 : 1; i < G_N_ELEMENTS(messages); i++) {
    for (size_t j = 0; messages[i].type == 'K' && j < G_N_ELEMENTS(SETTINGS); j++)
      pg_reply_setting(session, SETTINGS[j][0], SETTINGS[j][1]);
    const size_t place = write_message(bytes, messages[i].type);
    write_integer(bytes, messages[i].first, 4);
    if (messages[i].has_second) write_integer(bytes, 0, 4);
    write_message_end(bytes, place);
  }
  pg_reply_ready(session);
  session->has_started = true;
}

static void read_settings(WireSession *session, Reader *body) {
  for (const char *name; *(name = read_string(body));) {
    const char *value = read_string(body);
    if (g_str_equal(name, "options"))
      add_options(session, value);
    else
      add_setting(session, name, value);
  }
  if (!reader_is_spent(body)) session_refuse(session, "the start-up message does not end properly");
}

bool session_start(WireSession *session) {
  const GByteArray *input = session->socket->input;
  if (input->len - session->read < 4) return false;
  Reader reader = {input->data + session->read, input->data + input->len, false};
  if (*reader.at == TLS_HANDSHAKE)
    return problem_set(session->problem,
                       "it insists on TLS, which riffle does not offer; turn SSL off");
  const int64_t length = read_integer(&reader, 4);
  if (length < 8 || length > MAX_STARTUP_BYTES) {
    session_refuse(session, "the first bytes are not a start-up message");
    return false;
  }
  Reader body = read_part(&reader, length - 4);
  if (reader.failed) return false;
  session->read += (size_t)length;
  const int64_t version = read_integer(&body, 4);
  if (version == SSL_REQUEST || version == GSS_REQUEST) {
    write_bytes(session->socket->output, "N", 1);
  } else if (version == CANCEL_REQUEST) {
    problem_set(session->problem, "cancelling a statement is not supported");
  } else if (version >> 16 == PROTOCOL_MAJOR) {
    read_settings(session, &body);
    greet(session, version != PROTOCOL_MAJOR << 16);
  } else {
    session_refuse(session, "only version 3 of the protocol is supported");
  }
  return true;
}
