#include "sim/stores/postgres_server/backend.h"

#include "sim/stores/postgres/types/error.h"
#include "sim/stores/postgres_server/text_answers.h"

#include <poll.h>
#include <string.h>

static void land(Backend *backend) {
  backend->answer = marshal_answer(backend->marshal, backend->request->op, backend->result);
  backend->flight = FLIGHT_LANDED;
}

static void take_off(Backend *backend, Flight flight, bool sent) {
  g_clear_pointer(&backend->result, PQclear);
  backend->flight = flight;
  if (!sent) land(backend);
}

static void execute(Backend *backend, const PGresult *description) {
  g_autoptr(GPtrArray) texts = marshal_new_parameters(backend->marshal, backend->request->argument,
                                                      description, &backend->answer);
  if (!texts) {
    /* As if the server had found the fault, which fails the transaction. */
    PQclear(PQexec(backend->link, "SELECT 1 / 0"));
    backend->flight = FLIGHT_LANDED;
    return;
  }
  take_off(backend, FLIGHT_RUNNING,
           PQsendQueryParams(backend->link, backend->sql, (int)texts->len, NULL,
                             (const char *const *)texts->pdata, NULL, NULL, 0));
}

void backend_send(Backend *backend, const char *sql, const riffle_request *request) {
  backend->sql = sql;
  backend->request = request;
  backend->cancelled = false;
  if (request_is_from_wire(request))
    take_off(backend, request->op == RIFFLE_OP_DESCRIBE ? FLIGHT_PREPARING : FLIGHT_RUNNING,
             text_request_send(backend->link, sql, request));
  else if (marshal_needs_description(request->argument))
    take_off(backend, FLIGHT_PREPARING, PQsendPrepare(backend->link, "", sql, 0, NULL));
  else
    execute(backend, NULL);
}

bool backend_is_busy(const Backend *backend) {
  return backend->flight > FLIGHT_LANDED;
}

static void go_on(Backend *backend) {
  const bool is_described =
      backend->flight == FLIGHT_DESCRIBING && backend->request->op == RIFFLE_OP_DESCRIBE;
  if (backend->flight == FLIGHT_RUNNING || is_described || result_error_code(backend->result))
    land(backend);
  else if (backend->flight == FLIGHT_PREPARING)
    take_off(backend, FLIGHT_DESCRIBING, PQsendDescribePrepared(backend->link, ""));

  else
    execute(backend, backend->result);
}

/* An error is sent before its locks are freed, so this waits for the end of all results. */
void backend_receive(Backend *backend) {
  if (!backend_is_busy(backend)) return;
  if (!PQconsumeInput(backend->link)) {
    take_off(backend, FLIGHT_LANDED, false);
    return;
  }
  while (!PQisBusy(backend->link)) {
    PGresult *result = PQgetResult(backend->link);
    if (!result) {
      go_on(backend);
      return;
    }
    PQclear(backend->result);
    backend->result = result;
  }
}

bool backends_await(Backend *const *backends, size_t count, int microseconds) {
  struct pollfd sockets[STORE_MAX_SESSIONS];
  for (size_t i = 0; i < count; i++)
    sockets[i] = (struct pollfd){
        .fd = backend_is_busy(backends[i]) ? PQsocket(backends[i]->link) : -1, .events = POLLIN};
  return ppoll(sockets, count, &(struct timespec){.tv_nsec = microseconds * 1000L}, NULL) > 0;
}

bool backend_failed_in(const Backend *backend, const char *function) {
  return g_strcmp0(PQresultErrorField(backend->result, PG_DIAG_SOURCE_FUNCTION), function) == 0;
}

int backend_lines_before_error(const Backend *backend) {
  const char *position = PQresultErrorField(backend->result, PG_DIAG_STATEMENT_POSITION);
  int64_t characters = position ? g_ascii_strtoll(position, NULL, 10) : 0;
  int lines = 0;
  for (const char *at = backend->sql; *at && --characters > 0; at = g_utf8_next_char(at))
    lines += *at == '\n';
  return lines;
}

bool backend_has_mistake(const Backend *backend) {
  const char *code = backend->answer.code->text;
  /* A RAISE is the schema's own doing. */
  if (backend_failed_in(backend, "exec_stmt_raise")) return false;
  bool server_failed = g_regex_match_simple("^(08|53|57P|58|XX)", code, 0, 0);
  return server_failed || sqlstate_is_mistake(code);
}
