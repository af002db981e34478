#include "sim/actors/process/replica.h"

#include "sim/actors/process/outcome.h"
#include "sim/base/pool.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define MILLISECOND (NANOSECONDS / 1000)
/* On the monotonic clock: how long an answer takes, and how long riffle waits for a last word. */
#define ANSWER_TIME (2 * MILLISECOND)
#define GRACE_TIME (250 * MILLISECOND)
/* A listener's news races with the timers that are due this soon. The SDKs' own are longer. */
#define LISTENING_TIME (59 * NANOSECONDS)
/* A wait this long is one for ever. */
#define LONGEST_WAIT (NANOSECONDS * 86400 * 7)

enum {
  MAX_FIRINGS = 10000,
  START_STALLS = 3, /* a program may take this many stall timeouts to start */
  /* In real microseconds. */
  SHORTEST_POLL = 50,
  LONGEST_POLL = 4000,
  USAGE_INTERVAL = 200000,
  PATIENCE = 2000000,
  OUTSIDE_PATIENCE = 30000000
};

struct Replica {
  const ReplicaContext *context;
  Process *process;
  WireServer *wire;
  Problem problem;
  Status gravity; /* of the problem */
  bool settled;
  Turn turn;
  bool has_called, has_request, is_stopping;
  const riffle_value *response;
  const PendingCall *sleep;    /* the call of the turn that lets time pass, or NULL */
  const PendingCall *slept_at; /* the listeners' calls while it passes, or NULL */
  /* Since the last answer. */
  int64_t since; /* on the monotonic clock: when it was last found with no call to wait for */
  int firings;
  bool has_paused;
  double first_cpu_seconds;             /* or -1 */
  int64_t began, usage_due, idle_since; /* in real time */
};

static void begin_turn(Replica *replica) {
  replica->settled = false;
  replica->since = replica->process->page->monotonic_clock;
  replica->firings = 0;
  replica->has_paused = false;
  replica->first_cpu_seconds = -1;
  replica->began = replica->idle_since = 0;
}

static bool halt(const ReplicaContext *context, Status status, const char *message) {
  const Routine *routine = context->routine;
  return control_halt(context->control, status, routine->file, routine->line, "%s: %s",
                      routine->title, message);
}

Replica *replica_new(const ReplicaContext *context, ProcessStart start, unsigned number) {
  g_auto(Problem) problem = {0};
  Process *process = process_new(context->launch, start, number, &problem);
  if (!process) {
    halt(context, STATUS_ERROR, problem.message);
    return NULL;
  }
  Replica *replica = g_new(Replica, 1);
  *replica = (Replica){.context = context, .process = process, .gravity = STATUS_ERROR};
  replica->wire = context->wire->open(context->pool, &replica->problem);
  begin_turn(replica);
  return replica;
}

void replica_free(Replica *replica) {
  if (!replica) return;
  if (replica->wire) replica->context->wire->free(replica->wire);
  process_free(replica->process);
  problem_clear(&replica->problem);
  g_free(replica);
}

const Turn *replica_turn(const Replica *replica) {
  g_assert(replica->settled);
  return &replica->turn;
}

bool replica_turns_equal(const Turn *a, const Turn *b) {
  return a->kind == b->kind && a->calls == b->calls && a->ending.kind == b->ending.kind &&
         a->ending.result == b->ending.result;
}

void replica_answer(Replica *replica, size_t connection, const riffle_answer *answer,
                    riffle_time now) {
  g_assert(replica->settled && replica->turn.kind == TURN_CALL);
  replica->process->page->wall_clock = now * (NANOSECONDS / RIFFLE_SECOND);
  const bool sleeps = replica->sleep && replica->sleep->connection == connection;
  replica->slept_at = sleeps ? pending_calls_intern(replica->context->pool, replica->turn.calls,
                                                    replica->turn.call_count - 1)
                             : NULL;
  replica->sleep = NULL;
  if (!sleeps) replica->context->wire->answer(replica->wire, connection, answer, now);
  begin_turn(replica);
}

bool replica_has_paused(const Replica *replica) {
  return replica->has_paused;
}

bool replica_omits_output(const Replica *replica) {
  return replica_turn(replica)->kind == TURN_ENDED && !replica->has_request &&
         outcome_omits_output(replica->process->out.socket.input);
}

uint64_t replica_bytes(Replica *replica) {
  return family_usage(replica->process->family).bytes;
}

/* Endings ------------------------------------------------------------------------------------ */

/* The text, and under it the end of what the program wrote. */
static const riffle_value *with_output(const Replica *replica, const char *text) {
  g_autofree char *errors = outcome_new_excerpt(replica->process->err.socket.input);
  g_autofree char *output = outcome_new_excerpt(replica->process->out.socket.input);
  const char *shown = *errors ? errors : output;
  return riffle_format(replica->context->pool, "%s%s%s", text,
                       *errors   ? "; its error output ends:\n"
                       : *output ? "; its output ends:\n"
                                 : "",
                       shown);
}

static void give_up(Replica *replica, Status gravity, const char *cause) {
  if (!replica->problem.message) replica->gravity = gravity;
  problem_set(&replica->problem, "%s", with_output(replica, cause)->text);
}

static char *exit_text_new(const Process *process) {
  if (!process->exited) return g_strdup("closed the connection");
  return WIFSIGNALED(process->status)
             ? g_strdup_printf("was ended by a signal (%s)", g_strsignal(WTERMSIG(process->status)))
             : g_strdup_printf("exited with status %d", WEXITSTATUS(process->status));
}

static void end(Replica *replica) {
  const Process *process = replica->process;
  const Routine *routine = replica->context->routine;
  riffle_pool *pool = replica->context->pool;
  const bool serves = routine->command->request;
  g_autofree char *exit = exit_text_new(process);
  const char *how = riffle_format(pool, "the %s %s%s", serves ? "server" : "program", exit,
                                  serves ? " before it answered" : "")
                        ->text;
  if (replica->response)
    how = riffle_format(pool, "the server answered with status %d",
                        (int)riffle_find(replica->response, "status")->integer)
              ->text;
  if (!replica->has_called)
    give_up(replica, STATUS_ERROR,
            riffle_format(pool, "it never %s the store, so there is nothing to explore: %s",
                          process->connections->len ? "called" : "connected to", how)
                ->text);
  Ending ending = {.file = routine->file, .line = routine->line, .result = replica->response};
  if (serves ? !replica->response : process->status != 0) {
    ending.kind = ENDING_RAISED;
    ending.message = with_output(replica, how);
  } else if (!serves) {
    ending.result = outcome_of_output(pool, process->out.socket.input);
  }
  replica->turn = (Turn){.kind = TURN_ENDED, .ending = ending};
  replica->settled = true;
}

/* A quiescent program ------------------------------------------------------------------------ */

static size_t unsent(const Replica *replica) {
  size_t count = 0;
  for (guint i = 0; i < replica->process->connections->len; i++) {
    const Channel *channel = replica->process->connections->pdata[i];
    if (channel->file >= 0) count += channel->socket.output->len + channel->socket.hang_up;
  }
  return count;
}

/* Gives the wire its input. False if the program now has something new to read. */
static bool gather_calls(Replica *replica, WireCalls *calls) {
  const WireMethods *wire = replica->context->wire;
  const size_t before = unsent(replica);
  for (guint i = 0; i < replica->process->connections->len; i++) {
    Channel *channel = replica->process->connections->pdata[i];
    if (channel->is_news) wire->receive(replica->wire, &channel->socket);
    channel->is_news = false;
  }
  if (unsent(replica) == before) wire->calls(replica->wire, calls);
  return unsent(replica) == before && !replica->problem.message;
}

static bool send_request(Replica *replica, bool on_any_port) {
  const riffle_value *request = replica->context->routine->command->request;
  if (!request || replica->has_request || !process_call_server(replica->process, on_any_port))
    return false;
  g_byte_array_append(replica->process->http.socket.output, (const guint8 *)request->text,
                      (guint)request->length);
  return replica->has_request = true;
}

/* Whether the program has given its result, or never will. */
static bool is_done(Replica *replica) {
  const WireSocket *http = &replica->process->http.socket;
  if (replica->has_request && !replica->response)
    replica->response =
        outcome_of_response(replica->context->pool, replica->context->routine->command->request,
                            http->input, http->ended, &replica->problem);
  return replica->response || http->ended || replica->process->exited;
}

/* Lets time pass until `limit`, but only as far as the first timer. True if there was one. */
static bool fire_timer_before(Replica *replica, int64_t limit) {
  if (process_next_deadline(replica->process) > limit) return false;
  process_fire_timer(replica->process);
  replica->idle_since = 0;
  if (++replica->firings > MAX_FIRINGS)
    give_up(replica, STATUS_INCONCLUSIVE,
            "it never ends: its timers go on firing, with no call to the store. Does it leave an "
            "interval running, or wait for the wall clock, which stands still?");
  return true;
}

/* Waits for a timer that riffle does not control, or for a service that the scenario allows. */
static void wait_in_real_time(Replica *replica) {
  const Process *process = replica->process;
  const int64_t now = g_get_monotonic_time();
  if (!replica->idle_since) replica->idle_since = now;
  const int64_t waited = now - replica->idle_since;
  if (fire_timer_before(replica, process->page->monotonic_clock + waited * 1000) ||
      waited < (process->went_outside ? OUTSIDE_PATIENCE : PATIENCE))
    return;
  const char *cause = "it never ends: it waits, with no call to the store and no timer. Does it "
                      "leave a connection open?";
  if (!process->connections->len) cause = "it never connects and never ends: it only waits";
  if (process->launch->command->request)
    cause = replica->has_request ? "the server never answers the request"
                                 : "the server never listens on PORT";
  give_up(replica, STATUS_INCONCLUSIVE, cause);
}

static bool take_calls(Replica *replica, const WireCalls *calls) {
  PendingCall pending[WIRE_MAX_CONNECTIONS];
  size_t count = 0;
  for (size_t i = 0; i < WIRE_MAX_CONNECTIONS; i++) {
    if (calls->requests[i]) pending[count++] = (PendingCall){i, *calls->requests[i]};
  }
  if (!count) return false;
  replica->turn = (Turn){.kind = TURN_CALL,
                         .calls = pending_calls_intern(replica->context->pool, pending, count),
                         .call_count = count};
  replica->turn.request = replica->turn.calls->request;
  return replica->has_called = true;
}

/*
 * A program that only listens may be woken by news or by a timer, so letting time pass is one more
 * call of its turn. Once the timers have come to nothing, only news is left. True if one has fired.
 */
static bool race_news_with_timers(Replica *replica) {
  Turn *turn = &replica->turn;
  if (turn->calls == replica->slept_at)
    return fire_timer_before(replica, replica->since + LISTENING_TIME);
  riffle_pool *pool = replica->context->pool;
  PendingCall pending[WIRE_MAX_CONNECTIONS + 1];
  memcpy(pending, turn->calls, turn->call_count * sizeof *pending);
  pending[turn->call_count] = (PendingCall){turn->calls[turn->call_count - 1].connection + 1,
                                            {.op = RIFFLE_OP_CHOOSE,
                                             .target = riffle_string(pool, "lets its timers run"),
                                             .argument = riffle_integer(pool, 1)}};
  turn->calls = pending_calls_intern(pool, pending, ++turn->call_count);
  replica->sleep = &turn->calls[turn->call_count - 1];
  return false;
}

/* Does the one next thing: answers on the wire, sends the request, moves the clock or settles. */
static void attend(Replica *replica) {
  Process *process = replica->process;
  WireCalls calls = {0};
  if (replica->is_stopping) {
    if (process->exited || !fire_timer_before(replica, replica->since + GRACE_TIME)) end(replica);
    return;
  }
  if (!gather_calls(replica, &calls) || send_request(replica, false)) return;
  if (!(calls.only_listens && is_done(replica)) && take_calls(replica, &calls)) {
    /* A transaction that pauses on a timer may be what another of its connections waits for. */
    if (fire_timer_before(replica,
                          replica->since + (calls.has_idle_transaction ? GRACE_TIME : ANSWER_TIME)))
      return;
    if (calls.only_listens && race_news_with_timers(replica)) return;
    process->page->monotonic_clock =
        MAX(process->page->monotonic_clock, replica->since + ANSWER_TIME);
    replica->settled = true;
  } else if (is_done(replica)) {
    /* What a program leaves running in the background is waited for. A server never runs out. */
    if (fire_timer_before(replica, replica->since + (process->exited ? LONGEST_WAIT : GRACE_TIME)))
      return;
    /* A server that ends by itself can write its coverage. */
    replica->is_stopping = true;
    replica->since = process->page->monotonic_clock;
    if (replica->response && !process->exited)
      process_signal(process, SIGTERM);
    else
      end(replica);
  } else if (!send_request(replica, true)) {
    if (process->went_outside ||
        !fire_timer_before(replica, process->page->monotonic_clock + LONGEST_WAIT))
      wait_in_real_time(replica);
    replica->has_paused |= process->page->monotonic_clock > replica->since;
    replica->since = process->page->monotonic_clock;
  }
}

/* A busy program ----------------------------------------------------------------------------- */

static void enforce_limits(Replica *replica) {
  const SearchControl *control = replica->context->control;
  const int64_t now = g_get_monotonic_time();
  if (!replica->began) replica->usage_due = (replica->began = now) + USAGE_INTERVAL;
  if (now < replica->usage_due) return;
  replica->usage_due = now + USAGE_INTERVAL;
  const FamilyUsage usage = family_usage(replica->process->family);
  if (replica->first_cpu_seconds < 0) replica->first_cpu_seconds = usage.cpu_seconds;
  const double limit = control->stall_seconds * (replica->has_called ? 1 : START_STALLS);
  if (limit > 0 && usage.cpu_seconds - replica->first_cpu_seconds > limit)
    give_up(replica, STATUS_INCONCLUSIVE,
            "it runs on without calling the store; does it loop for ever, or wait for the wall "
            "clock, which stands still? (--stall-timeout)");
  if (control->max_bytes && usage.bytes > control->max_bytes)
    give_up(replica, STATUS_INCONCLUSIVE, "it has reached the memory limit (--max-memory)");
}

bool replicas_settle(Replica *const *replicas, size_t count) {
  const ReplicaContext *context = replicas[0]->context;
  const Routine *routine = context->routine;
  g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct pollfd));
  for (long pause = SHORTEST_POLL; control_may_continue(context->control);) {
    control_begin(context->control, ACTIVITY_USER_CODE, routine->title, routine->file,
                  routine->line);
    bool all_settled = true;
    g_array_set_size(files, 0);
    for (size_t i = 0; i < count; i++) {
      Replica *replica = replicas[i];
      if (!replica->settled && !replica->problem.message &&
          process_is_quiescent(replica->process, &replica->problem)) {
        attend(replica);
        if (!replica->idle_since) pause = SHORTEST_POLL;
      }
      if (!replica->settled) enforce_limits(replica);
      if (replica->problem.message)
        return halt(context, replica->gravity, replica->problem.message);
      if (!replica->settled) process_add_files(replica->process, files);
      all_settled &= replica->settled;
    }
    if (all_settled) return true;
    /* The pause only saves CPU time. Whether a program is at rest never depends on it. */
    const int ready =
        ppoll((struct pollfd *)files->data, files->len, &(struct timespec){0, pause * 1000}, NULL);
    pause = ready > 0 ? SHORTEST_POLL : MIN(pause * 2, LONGEST_POLL);
  }
  return false;
}
