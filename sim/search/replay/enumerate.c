#include "sim/search/replay/enumerate.h"
#include "sim/search/semantics/connections.h"

/* A real server may wake waiters in another order the next time. */
enum { LIVE_RETRIES = 30 };

/* A point in the tree of schedules, and which of its moves is being followed. */
typedef struct Fork {
  GArray *moves;
  guint taken;
  bool is_eager;
  unsigned switches;                  /* that the schedule has spent before it */
  bool has_moved[STORE_MAX_SESSIONS]; /* by actor: it has made a move that others can notice */
  bool is_parked[STORE_MAX_SESSIONS]; /* by actor: a switch was spent at the pause it is in */
  bool is_due[STORE_MAX_SESSIONS];    /* by actor: it is paused, and not parked */
  bool is_free[STORE_MAX_SESSIONS];   /* by actor: its move spends no switch */
} Fork;

typedef struct Enumeration {
  Executor *executor;
  Findings *findings;
  GArray *forks;
  uint64_t states;
  uint64_t schedules;
  Pruning *pruning;
  bool clock_moves;
} Enumeration;

static void clear_fork(void *fork) {
  g_array_unref(((Fork *)fork)->moves);
}

static bool follow_fork(Execution *execution, const Fork *fork) {
  return execution_take(execution, g_array_index(fork->moves, Move, fork->taken));
}

/* Only the step itself tells whether a call on a server can suffer a fault. */
static bool is_dead_end(const GArray *forks, guint index) {
  const Fork *fork = &g_array_index(forks, Fork, index);
  return index + 1 == forks->len && g_array_index(fork->moves, Move, fork->taken).fault;
}

static bool keep_eager_move(Enumeration *enumeration, const Execution *execution, GArray *moves) {
  const Move *eager = NULL;
  for (guint i = moves->len; i-- > 0;) {
    const Move *move = &g_array_index(moves, Move, i);
    const Mover mover = execution_mover(execution, move->actor);
    if (mover.turn->kind != TURN_CALL) continue;
    enumeration->clock_moves |= mover.turn->request.op == RIFFLE_OP_ADVANCE;
    if (mover.turn->request.op != RIFFLE_OP_CHOOSE &&
        enabled_is_eager(execution->executor->system, &execution->world, &mover))
      eager = move;
  }
  if (!eager) return false;
  g_array_index(moves, Move, 0) = (Move){.actor = eager->actor, .connection = eager->connection};
  g_array_set_size(moves, 1);
  return true;
}

static const Move *move_at(const Fork *fork, guint index) {
  return &g_array_index(fork->moves, Move, index);
}

/* The fork that the move taken at `before` leads to, without its moves. `before` may be NULL. */
static Fork fork_after(const Fork *before) {
  Fork fork = {.moves = moves_new()};
  if (!before) return fork;
  const uint32_t mover = move_at(before, before->taken)->actor;
  const bool spends = !before->is_eager && !before->is_free[mover];
  fork.switches = before->switches + spends;
  for (size_t actor = 0; actor < STORE_MAX_SESSIONS; actor++) {
    fork.has_moved[actor] = before->has_moved[actor] || (actor == mover && !before->is_eager);
    fork.is_parked[actor] =
        actor != mover && (before->is_parked[actor] || (spends && before->is_due[actor]));
  }
  return fork;
}

static bool has_earlier_twin(const Execution *execution, const Fork *fork, uint32_t actor) {
  if (actor >= execution->executor->system->actor_count || fork->has_moved[actor]) return false;
  const RunningActor *own = &execution->actors[actor];
  for (const RunningActor *other = execution->actors; other < own; other++) {
    if (other->task.routine == own->task.routine && other->node == own->node &&
        !fork->has_moved[other - execution->actors])
      return true;
  }
  return false;
}

static void drop_twins(const Execution *execution, Fork *fork) {
  for (guint i = fork->moves->len; i-- > 0;) {
    if (has_earlier_twin(execution, fork, move_at(fork, i)->actor))
      g_array_remove_index(fork->moves, i);
  }
}

static StorePause pause_of(const Execution *execution, const Move *move) {
  const System *system = execution->executor->system;
  if (!system->store->pause) return STORE_NO_PAUSE;
  return system->store->pause(system->store, connections_index(system, execution->world.store.count,
                                                               move->actor, move->connection));
}

/* Keeps the moves of a call whose pause nobody can notice, if there is one. */
static bool keep_unnoticed(const Execution *execution, Fork *fork) {
  guint first = 0;
  while (first < fork->moves->len &&
         pause_of(execution, move_at(fork, first)) != STORE_PAUSE_UNNOTICED)
    first++;
  if (first == fork->moves->len) return false;
  const Move kept = *move_at(fork, first);
  for (guint i = fork->moves->len; i-- > 0;) {
    if (move_at(fork, i)->actor != kept.actor || move_at(fork, i)->connection != kept.connection)
      g_array_remove_index(fork->moves, i);
  }
  return true;
}

/* The last mover goes on for nothing if it is due, and otherwise any that is. */
static void ration_switches(Pruning *pruning, const Execution *execution, Fork *fork) {
  bool any_due = false;
  for (guint i = 0; i < fork->moves->len; i++) {
    const Move *move = move_at(fork, i);
    fork->is_due[move->actor] |=
        !fork->is_parked[move->actor] && pause_of(execution, move) == STORE_PAUSE_NOTICED;
    any_due |= fork->is_due[move->actor];
  }
  if (!any_due) return;
  const uint32_t last = g_array_index(execution->moves, Move, execution->moves->len - 1).actor;
  for (guint i = fork->moves->len; i-- > 0;) {
    const Move *move = move_at(fork, i);
    fork->is_free[move->actor] =
        fork->is_due[last] ? move->actor == last : fork->is_due[move->actor];
    const bool goes_on =
        fork->is_free[move->actor] && pause_of(execution, move) == STORE_PAUSE_NOTICED;
    if (goes_on || fork->switches < pruning->switches) continue;
    pruning->left_out = true;
    g_array_remove_index(fork->moves, i);
  }
}

static void list_moves(Enumeration *enumeration, Execution *execution, Fork *fork) {
  Pruning *pruning = enumeration->pruning;
  memset(fork->is_free, true, sizeof fork->is_free);
  execution_list_moves(execution, fork->moves);
  fork->is_eager = pruning->eager && keep_eager_move(enumeration, execution, fork->moves);
  if (fork->is_eager || (pruning->hurries && keep_unnoticed(execution, fork))) return;
  if (pruning->symmetry) drop_twins(execution, fork);
  if (pruning->hurries) ration_switches(pruning, execution, fork);
}

/* Follows the forks, then the first move of each new one. False if a move could not be made. */
static bool run_schedule(Enumeration *enumeration, Execution *execution) {
  GArray *forks = enumeration->forks;
  for (guint i = 0; i < forks->len; i++) {
    if (!follow_fork(execution, &g_array_index(forks, Fork, i))) return is_dead_end(forks, i);
  }
  while (control_may_grow_to(enumeration->executor->system->control, enumeration->states + 1)) {
    enumeration->states++;
    Fork fork = fork_after(forks->len ? &g_array_index(forks, Fork, forks->len - 1) : NULL);
    /* A late crash may follow an end, and leads to another. */
    if (execution_conclude(execution) && execution_is_finished(execution)) {
      enumeration->schedules++;
      execution_report(execution, enumeration->findings);
    }
    list_moves(enumeration, execution, &fork);
    g_array_append_val(forks, fork);
    if (fork.moves->len == 0) return true;
    if (!follow_fork(execution, &fork)) return false;
  }
  return false;
}

/* Moves on to the next schedule, if there is one. */
static bool backtrack(GArray *forks) {
  for (; forks->len; g_array_remove_index(forks, forks->len - 1)) {
    Fork *last = &g_array_index(forks, Fork, forks->len - 1);
    if (++last->taken < last->moves->len) return true;
  }
  return false;
}

Progress enumerate(Executor *executor, Findings *findings, Pruning *pruning) {
  g_autoptr(GArray) forks = g_array_new(FALSE, FALSE, sizeof(Fork));
  g_array_set_clear_func(forks, clear_fork);
  Enumeration enumeration = {
      .executor = executor, .findings = findings, .forks = forks, .pruning = pruning};
  const Scenario *scenario = executor->system->scenario;
  SearchControl *control = executor->system->control;
  bool more = true;
  bool skipped = false;
  for (int misses = 0; more && !control->halt && !findings_end_search(findings);) {
    g_autoptr(Execution) execution = execution_new(executor, false);
    if (!execution) break;
    bool ran = run_schedule(&enumeration, execution);
    execution_report(execution, findings);
    if (enumeration.clock_moves) {
      /* A BEGIN reads the clock, so it is not invisible after all. */
      g_clear_pointer(&execution, execution_free);
      pruning->eager = false;
      return enumerate(executor, findings, pruning);
    }
    if (!ran && ++misses < LIVE_RETRIES) continue;
    skipped |= !ran;
    misses = 0;
    more = backtrack(forks);
    if (more && pruning->max_schedules && enumeration.schedules >= pruning->max_schedules) {
      pruning->left_out = true;
      break;
    }
  }
  if (skipped)
    control_halt(control, STATUS_INCONCLUSIVE, scenario->file, scenario->line,
                 "some schedules could not be repeated, because the server settles a race itself");
  return (Progress){.complete = !more && !control->halt,
                    .states = enumeration.states,
                    .schedules = g_strdup_printf("%" G_GUINT64_FORMAT, enumeration.schedules)};
}
