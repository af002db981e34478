#include "sim/search/actor/run.h"

#include "sim/base/pool.h"
#include "sim/search/actor/fiber.h"

enum { MAX_SETUP_CALLS = 200000, MAX_CHOICES = 10000 };

struct Run {
  Runner *runner;
  Task task;
  Fiber *fiber;
  Job *job;
  riffle_db *db;
  riffle_db *previous;
  GArray *answers;
  Turn turn;
};

bool turn_equals(const Turn *a, const Turn *b) {
  if (a->kind != b->kind) return false;
  if (a->kind != TURN_CALL)
    return a->ending.kind == b->ending.kind && a->ending.result == b->ending.result &&
           a->ending.message == b->ending.message &&
           a->ending.hidden_error == b->ending.hidden_error;
  if (a->calls != b->calls) return false;
  const riffle_request *x = &a->request;
  const riffle_request *y = &b->request;
  return x->op == y->op && x->target == y->target && x->argument == y->argument &&
         x->auth == y->auth && x->transactional == y->transactional && x->may_retry == y->may_retry;
}

bool turn_is_error(const Turn *turn) {
  return turn->kind == TURN_ENDED && turn->ending.kind != ENDING_RETURNED;
}

riffle_answer turn_answer(riffle_pool *pool, const Turn *turn, size_t connection,
                          riffle_answer answer) {
  if (turn->calls)
    answer.value = RIFFLE_MAP_OF(pool, {"connection", riffle_integer(pool, (int64_t)connection)},
                                 {"value", answer.value});
  return answer;
}

void runner_clear(Runner *runner) {
  if (!runner->spare_fibers) return;
  for (guint i = 0; i < runner->spare_fibers->len; i++) fiber_free(runner->spare_fibers->pdata[i]);
  g_ptr_array_unref(g_steal_pointer(&runner->spare_fibers));
}

static riffle_answer hand_over(Run *run, const riffle_request *request, bool on_previous) {
  riffle_pool *pool = run->runner->pool;
  if (request->op == RIFFLE_OP_CHECKPOINT) {
    run->turn.checkpoint =
        RIFFLE_LIST_OF(pool, request->file ? riffle_string(pool, request->file) : NULL,
                       riffle_integer(pool, request->line), request->argument);
    return (riffle_answer){0};
  }
  run->turn.request = *request;
  run->turn.on_previous = on_previous;
  fiber_pause(run->fiber);
  return g_array_index(run->answers, riffle_answer, run->answers->len - 1);
}

const PendingCall *pending_calls_intern(riffle_pool *pool, const PendingCall *calls, size_t count) {
  /* Copying member by member leaves the padding zero. */
  g_autofree PendingCall *copies = g_new0(PendingCall, count);
  for (size_t i = 0; i < count; i++) {
    g_assert(i == 0 || calls[i].connection > calls[i - 1].connection);
    const riffle_request *from = &calls[i].request;
    riffle_request *to = &copies[i].request;
    copies[i].connection = calls[i].connection;
    to->op = from->op;
    to->transactional = from->transactional;
    to->may_retry = from->may_retry;
    to->target = from->target;
    to->argument = from->argument;
    to->auth = from->auth;
    to->file = from->file ? riffle_string(pool, from->file)->text : NULL;
    to->line = from->line;
  }
  return pool_blob(pool, copies, count * sizeof *copies);
}

riffle_answer run_await(Run *run, const PendingCall *calls, size_t count, size_t *connection) {
  g_assert(run->task.routine->multiplexed && count > 0);
  run->turn.calls = pending_calls_intern(run->runner->pool, calls, count);
  run->turn.call_count = count;
  riffle_answer answer = hand_over(run, &run->turn.calls->request, false);
  run->turn.calls = NULL;
  run->turn.call_count = 0;
  *connection = (size_t)riffle_find(answer.value, "connection")->integer;
  answer.value = riffle_find(answer.value, "value");
  return answer;
}

riffle_answer run_call(Run *run, const riffle_request *request) {
  return hand_over(run, request, false);
}

static riffle_answer call_on_db(void *run, const riffle_request *request) {
  return hand_over(run, request, false);
}

static riffle_answer call_on_previous(void *run, const riffle_request *request) {
  return hand_over(run, request, true);
}

Run *run_new(Runner *runner, Task task) {
  if (!runner->spare_fibers) runner->spare_fibers = g_ptr_array_new();
  GPtrArray *spare = runner->spare_fibers;
  Run *run = g_new(Run, 1);
  *run = (Run){.runner = runner,
               .task = task,
               .fiber = spare->len ? g_ptr_array_steal_index(spare, spare->len - 1) : fiber_new(),
               .job = runner->program->methods->job_new(runner->program),
               .db = riffle_open((riffle_driver){runner->store, call_on_db, run}, runner->pool),
               .answers = g_array_new(FALSE, FALSE, sizeof(riffle_answer))};
  if (task.routine->kind == TASK_ALWAYS)
    run->previous =
        riffle_open((riffle_driver){runner->store, call_on_previous, run}, runner->pool);
  run->turn.request = (riffle_request){.file = task.routine->file, .line = task.routine->line};
  return run;
}

void run_free(Run *run) {
  if (!run) return;
  run->runner->program->methods->job_free(run->runner->program, run->job);
  g_ptr_array_add(run->runner->spare_fibers, run->fiber);
  riffle_close(run->db);
  riffle_close(run->previous);
  g_array_unref(run->answers);
  g_free(run);
}

static void run_body(void *context) {
  Run *run = context;
  Program *program = run->runner->program;
  Task task = run->task;
  task.run = run;
  Ending ending = program->methods->run(program, run->job, task, run->db, run->previous);
  run->turn = (Turn){.kind = TURN_ENDED, .ending = ending};
}

static bool accept_call(const Run *run) {
  SearchControl *control = run->runner->control;
  const riffle_request *request = &run->turn.request;
  const Routine *routine = run->task.routine;
  if (request->op == RIFFLE_OP_MISUSE)
    return control_halt(control, STATUS_ERROR, request->file, request->line, "%s",
                        request->target->text);
  if (request->op == RIFFLE_OP_CHOOSE && request->argument->integer > MAX_CHOICES)
    return control_halt(control, STATUS_ERROR, request->file, request->line,
                        "choose takes a count of at most %d", MAX_CHOICES);
  bool races = routine->kind == TASK_ACTOR || routine->kind == TASK_TRIGGER;
  uint32_t limit = races ? control->max_calls : MAX(control->max_calls, MAX_SETUP_CALLS);
  if (run->answers->len < limit) return true;
  return control_halt(control, STATUS_INCONCLUSIVE, request->file, request->line,
                      "%s has made %u calls and not finished (--max-calls); bound its loop%s",
                      routine->title, limit,
                      races && !routine->command ? ", or put db:checkpoint in it" : "");
}

const Turn *run_repeat(Run *run, const riffle_answer *answer) {
  SearchControl *control = run->runner->control;
  g_assert(!answer || run->turn.kind == TURN_CALL);
  if (!control_may_continue(control)) return NULL;
  control_begin(control, ACTIVITY_USER_CODE, run->task.routine->title, run->turn.request.file,
                run->turn.request.line);
  run->runner->program->methods->enter(run->runner->program, run->job);
  run->turn.checkpoint = NULL;
  if (answer) {
    g_array_append_val(run->answers, *answer);
    fiber_resume(run->fiber);
  } else {
    fiber_start(run->fiber, run_body, run);
  }
  control_end(control);
  if (control->halt || (run->turn.kind == TURN_CALL && !accept_call(run))) return NULL;
  return &run->turn;
}

/* Runs the task again under the program's watch, which halts at the line that is to blame. */
static void report_changed_variable(const Run *run) {
  g_autoptr(Run) again = run_new(run->runner, run->task);
  const Turn *turn = run_repeat(again, NULL);
  for (guint i = 0; turn && turn->kind == TURN_CALL && i < run->answers->len; i++)
    turn = run_repeat(again, &g_array_index(run->answers, riffle_answer, i));
  const Routine *routine = run->task.routine;
  control_halt(run->runner->control, STATUS_ERROR, routine->file, routine->line,
               "%s changes shared state: a variable that outlives it", routine->title);
}

bool run_left_variables_alone(const Run *run) {
  if (!run->runner->program->methods->variables_changed(run->runner->program)) return true;
  report_changed_variable(run);
  return false;
}

const Turn *run_advance(Run *run, const riffle_answer *answer) {
  const Turn *turn = run_repeat(run, answer);
  return turn && run_left_variables_alone(run) ? turn : NULL;
}
