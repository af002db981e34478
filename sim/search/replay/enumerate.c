#include "sim/search/replay/enumerate.h"

/* A real server may wake waiters in another order the next time. */
enum { LIVE_RETRIES = 30 };

/* A point in the tree of schedules, and which of its moves is being followed. */
typedef struct Fork {
  GArray *moves;
  guint taken;
} Fork;

typedef struct Enumeration {
  Executor *executor;
  Findings *findings;
  GArray *forks;
  uint64_t states;
  uint64_t schedules;
  bool eager;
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

static void keep_eager_move(Enumeration *enumeration, const Execution *execution, GArray *moves) {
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
  if (!eager) return;
  g_array_index(moves, Move, 0) = (Move){.actor = eager->actor, .connection = eager->connection};
  g_array_set_size(moves, 1);
}

/* Follows the forks, then the first move of each new one. False if a move could not be made. */
static bool run_schedule(Enumeration *enumeration, Execution *execution) {
  GArray *forks = enumeration->forks;
  for (guint i = 0; i < forks->len; i++) {
    if (!follow_fork(execution, &g_array_index(forks, Fork, i))) return is_dead_end(forks, i);
  }
  while (control_may_grow_to(enumeration->executor->system->control, enumeration->states + 1)) {
    enumeration->states++;
    Fork fork = {moves_new(), 0};
    g_array_append_val(forks, fork);
    /* A late crash may follow an end, and leads to another. */
    if (execution_conclude(execution) && execution_is_finished(execution)) {
      enumeration->schedules++;
      execution_report(execution, enumeration->findings);
    }
    execution_list_moves(execution, fork.moves);
    if (enumeration->eager) keep_eager_move(enumeration, execution, fork.moves);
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

Progress enumerate(Executor *executor, Findings *findings, bool eager) {
  g_autoptr(GArray) forks = g_array_new(FALSE, FALSE, sizeof(Fork));
  g_array_set_clear_func(forks, clear_fork);
  Enumeration enumeration = {
      .executor = executor, .findings = findings, .forks = forks, .eager = eager};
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
      return enumerate(executor, findings, false);
    }
    if (!ran && ++misses < LIVE_RETRIES) continue;
    skipped |= !ran;
    misses = 0;
    more = backtrack(forks);
  }
  Store *store = executor->system->store;
  const char *gap = !more && store->gap ? store->gap(store) : NULL;
  if (skipped)
    gap = "some schedules could not be repeated, because the server settles a race itself";
  if (gap) control_halt(control, STATUS_INCONCLUSIVE, scenario->file, scenario->line, "%s", gap);
  return (Progress){.complete = !more && !control->halt,
                    .states = enumeration.states,
                    .schedules = g_strdup_printf("%" G_GUINT64_FORMAT, enumeration.schedules)};
}
