/*
 * Starting a program costs more than all else, so each actor has a tree of the histories that it
 * has been through, and every search of the scenario reads its turns from there:
 *
 *   BEGIN --ok--> SELECT --100--> (seed) --1--> INSERT 'f3a9' --ok--> ...
 *                        `--40--> ROLLBACK   `--2--> INSERT '07c1' --ok--> ...
 *
 * A new history is run by twins. They begin with different seeds. Where they first differ, the
 * actor asks the search for a seed, which both then have from their start. A difference after that
 * means that the program is not deterministic.
 */
#include "sim/actors/process/command.h"

#include "sim/actors/process/replica.h"
#include "sim/base/pool.h"
#include "sim/base/timestamp.h"
#include "sim/search/actor/describe.h"

#include <string.h>
#include <xxhash.h>

enum { TWINS = 2, MAX_PARKED = 12, MAX_PARKED_BYTES = 1 << 30, SEED_TRIES = 16, MAX_SPARES = 7 };

/* Each poll may cost a run, so it counts as this many of an actor's calls. */
enum { CALLS_PER_POLL = 50, FEWEST_POLLS = 10 };

typedef struct Twins {
  Replica *replicas[TWINS];
  ProcessStart starts[TWINS];
  struct History *history; /* at which they are parked */
  uint64_t bytes;
} Twins;

/* What comes between two turns. */
typedef struct Event {
  const struct History *after; /* NULL for the start */
  const Routine *routine;
  size_t connection;
  riffle_answer answer;
  riffle_time now;
} Event;

typedef struct History {
  const Event *event; /* the last */
  Turn turn;
  bool needs_seed; /* in place of a turn */
  bool has_seed;
  unsigned polls; /* the pauses since its last new call or answer */
  ProcessStart start;
  Twins *parked;
} History;

/* Twins that were started ahead of need, on cores that would be idle. */
typedef struct Actor {
  ReplicaContext context;
  GQueue spares;
  unsigned launches;
} Actor;

struct Commands {
  riffle_pool *pool;
  riffle_pool *events; /* the memo of each is the History that it leads to */
  SearchControl *control;
  const WireMethods *wire;
  ClockMoves clock;
  GHashTable *actors; /* by Routine */
  GQueue parked;      /* oldest first */
  uint64_t parked_bytes;
  unsigned runs;
  bool has_server, has_allowed, has_concurrent_calls, omits_output;
};

/* Twins -------------------------------------------------------------------------------------- */

static void twins_free(void *item) {
  Twins *twins = item;
  for (size_t i = 0; twins && i < TWINS; i++) replica_free(twins->replicas[i]);
  g_free(twins);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Twins, twins_free)

static Twins *twins_new(Commands *commands, const Actor *actor, const ProcessStart *starts) {
  g_autoptr(Twins) twins = g_new0(Twins, 1);
  for (size_t i = 0; i < TWINS; i++) {
    twins->starts[i] = starts[i];
    twins->replicas[i] = replica_new(&actor->context, starts[i], commands->runs++);
    if (!twins->replicas[i]) return NULL;
  }
  return g_steal_pointer(&twins);
}

static gint compare_start(const void *twins, const void *wanted) {
  const ProcessStart *a = &((const Twins *)twins)->starts[TWINS - 1];
  const ProcessStart *b = wanted;
  return a->seed != b->seed || a->mirrored != b->mirrored || a->now != b->now;
}

/* An actor that has needed many runs will need more, so their start-up can go on meanwhile. */
static Twins *take_twins(Commands *commands, Actor *actor, const History *history) {
  ProcessStart starts[TWINS] = {history->start, history->start};
  if (!history->has_seed) starts[1] = (ProcessStart){~starts[0].seed, true, starts[0].now};
  GList *spare = g_queue_find_custom(&actor->spares, &starts[TWINS - 1], compare_start);
  Twins *twins = spare ? spare->data : twins_new(commands, actor, starts);
  if (spare) g_queue_delete_link(&actor->spares, spare);
  const guint cores = g_get_num_processors();
  const guint wanted = MIN(MIN(actor->launches, MAX_SPARES), (MAX(cores, TWINS) - 1) / TWINS);
  actor->launches++;
  if (!spare && wanted && actor->spares.length >= wanted)
    twins_free(g_queue_pop_head(&actor->spares));
  for (Twins *more = twins; more && actor->spares.length < wanted;) {
    more = twins_new(commands, actor, starts);
    if (more) g_queue_push_tail(&actor->spares, more);
  }
  return twins;
}

static Twins *unpark(Commands *commands, Twins *twins) {
  g_queue_remove(&commands->parked, twins);
  commands->parked_bytes -= twins->bytes;
  twins->history->parked = NULL;
  return twins;
}

static void park(Commands *commands, Twins *twins, History *history) {
  history->parked = twins;
  twins->history = history;
  if (!twins->bytes) twins->bytes = replica_bytes(twins->replicas[0]) * TWINS;
  commands->parked_bytes += twins->bytes;
  g_queue_push_tail(&commands->parked, twins);
  while (commands->parked.length > MAX_PARKED ||
         (commands->parked.length > 1 && commands->parked_bytes > MAX_PARKED_BYTES))
    twins_free(unpark(commands, g_queue_peek_head(&commands->parked)));
}

/* Histories ---------------------------------------------------------------------------------- */

static bool refuse_difference(const Actor *actor, const Turn *one, const Turn *other) {
  const Routine *routine = actor->context.routine;
  g_autofree char *first = describe_turn_new(one);
  g_autofree char *second = describe_turn_new(other);
  return control_halt(actor->context.control, STATUS_ERROR, routine->file, routine->line,
                      "%s is not deterministic: with the same answers, clock and random numbers, "
                      "one run %s and another %s",
                      routine->title, first, second);
}

/* Takes twins that stand at the event's history through the event. */
static bool twins_advance(Twins *twins, const Event *event) {
  for (size_t i = 0; event->after && i < TWINS; i++)
    replica_answer(twins->replicas[i], event->connection, &event->answer, event->now);
  return replicas_settle(twins->replicas, TWINS);
}

/* The event that the program itself sees last in this history. It never sees its seed arrive. */
static const Event *last_event(const History *history) {
  const History *before = history->event->after;
  return before && before->needs_seed ? before->event : history->event;
}

/* Takes new twins through a known history. Gives the first part of it that they depart from. */
static const History *replay(Twins *twins, const History *history, const Turn **departure) {
  g_autoptr(GPtrArray) path = g_ptr_array_new();
  for (; history; history = last_event(history)->after) g_ptr_array_add(path, (void *)history);
  for (guint i = path->len; i-- > 0;) {
    history = path->pdata[i];
    if (!twins_advance(twins, last_event(history))) return NULL;
    for (size_t j = 0; j < TWINS; j++) {
      *departure = replica_turn(twins->replicas[j]);
      if (!replica_turns_equal(*departure, &history->turn)) return history;
    }
  }
  return NULL;
}

/* Twins that have been through all of `history` but its last event, or NULL if that halts. */
static Twins *twins_before(Commands *commands, Actor *actor, History *history) {
  const History *before = last_event(history)->after;
  const bool is_seeding = last_event(history) != history->event;
  if (before && before->parked && !is_seeding) return unpark(commands, before->parked);
  for (int tries = 1;; tries++) {
    g_autoptr(Twins) twins = take_twins(commands, actor, history);
    const Turn *departure = NULL;
    const History *missed = twins ? replay(twins, before, &departure) : NULL;
    if (!missed) return commands->control->halt ? NULL : g_steal_pointer(&twins);
    /* The first twins may have agreed by chance on a random branch that this seed does not take. */
    if (!is_seeding || tries == SEED_TRIES ||
        !replica_turns_equal(replica_turn(twins->replicas[0]), replica_turn(twins->replicas[1]))) {
      refuse_difference(actor, &missed->turn, departure);
      return NULL;
    }
    history->start.seed++;
  }
}

static History begin_history(const Event *event) {
  const char *name = event->routine->name;
  const History *after = event->after;
  if (!after)
    return (History){event, .start = {XXH3_64bits(name, strlen(name)), false, event->now}};
  History history = {event, .has_seed = after->has_seed || after->needs_seed,
                     .start = after->start};
  if (after->needs_seed) {
    const int64_t number = event->answer.value->integer;
    history.start.seed = XXH3_64bits_withSeed(name, strlen(name), (uint64_t)ABS(number));
    history.start.mirrored = number < 0;
  }
  return history;
}

/* Whether an earlier part of the history had the same answer, and then the same calls. */
static bool is_repetition(const History *history) {
  const riffle_answer *answer = &history->event->answer;
  for (const History *earlier = history; (earlier = earlier->event->after);) {
    if (earlier->turn.calls == history->turn.calls &&
        earlier->event->answer.value == answer->value &&
        earlier->event->answer.code == answer->code)
      return true;
  }
  return false;
}

/* Halts if the program polls without end. riffle cannot see that it is back where it was. */
static bool count_polls(const Actor *actor, History *history, bool has_paused) {
  if (history->turn.kind != TURN_CALL || !is_repetition(history)) return true;
  history->polls = history->event->after->polls + has_paused;
  SearchControl *control = actor->context.control;
  if (history->polls < MAX(control->max_calls / CALLS_PER_POLL, FEWEST_POLLS)) return true;
  const Routine *routine = actor->context.routine;
  g_autofree char *turn = describe_turn_new(&history->turn);
  return control_halt(
      control, STATUS_INCONCLUSIVE, routine->file, routine->line,
      "%s polls: it has paused %u times with no new answer (--max-calls), and again "
      "it %s. Give the loop a few tries, or wait on a lock; a deadline by the time "
      "of day never comes",
      routine->title, history->polls, turn);
}

/* The history that an event leads to, or NULL if running it halts. */
static const History *extend(Commands *commands, Actor *actor, Event wanted) {
  const Event *event = pool_blob(commands->events, &wanted, sizeof wanted);
  if (*blob_memo(event)) return *blob_memo(event);
  History *history = ARENA_NEW(pool_arena(commands->events), History, 1);
  *history = begin_history(event);
  g_autoptr(Twins) twins = twins_before(commands, actor, history);
  if (!twins || !twins_advance(twins, last_event(history))) return NULL;
  history->turn = *replica_turn(twins->replicas[0]);
  const Turn *other = replica_turn(twins->replicas[1]);
  history->needs_seed = !replica_turns_equal(&history->turn, other);
  if (history->needs_seed && history->has_seed) {
    refuse_difference(actor, &history->turn, other);
    return NULL;
  }
  if (!count_polls(actor, history, replica_has_paused(twins->replicas[0]))) return NULL;
  commands->has_concurrent_calls |= history->turn.call_count > 1;
  commands->omits_output |= replica_omits_output(twins->replicas[0]);
  if (!history->needs_seed && history->turn.kind == TURN_CALL)
    park(commands, g_steal_pointer(&twins), history);
  return *blob_memo(event) = history;
}

/* Actors ------------------------------------------------------------------------------------- */

static Actor *actor_of(Commands *commands, const Routine *routine) {
  Actor *actor = g_hash_table_lookup(commands->actors, routine);
  if (actor) return actor;
  g_auto(Problem) problem = {0};
  Launch *launch = launch_new(routine->command, commands->wire, &problem);
  if (!launch) {
    control_halt(commands->control, STATUS_ERROR, routine->file, routine->line, "%s: %s",
                 routine->title, problem.message);
    return NULL;
  }
  actor = g_new(Actor, 1);
  *actor = (Actor){.context = {commands->pool, commands->control, commands->wire, routine, launch}};
  g_hash_table_insert(commands->actors, (void *)routine, actor);
  commands->has_server |= routine->command->request != NULL;
  commands->has_allowed |= *routine->command->allowed != NULL;
  return actor;
}

static void actor_free(void *item) {
  Actor *actor = item;
  g_queue_clear_full(&actor->spares, twins_free);
  launch_free(actor->context.launch);
  g_free(actor);
}

Ending commands_run(Commands *commands, Task task, riffle_db *db) {
  const Routine *routine = task.routine;
  Actor *actor = actor_of(commands, routine);
  riffle_time now = commands->clock == CLOCK_NEVER
                        ? TIMESTAMP_SCENARIO_START
                        : riffle_now(riffle_at(db, routine->file, routine->line));
  const History *history =
      actor ? extend(commands, actor, (Event){.routine = routine, .now = now}) : NULL;
  while (history && (history->needs_seed || history->turn.kind == TURN_CALL)) {
    Event event = {.after = history, .routine = routine};
    if (history->needs_seed) {
      event.answer = run_call(task.run, &(riffle_request){.op = RIFFLE_OP_SEED});
    } else {
      event.answer =
          run_await(task.run, history->turn.calls, history->turn.call_count, &event.connection);
      if (commands->clock == CLOCK_ANY_TIME)
        now = riffle_now(riffle_at(db, routine->file, routine->line));
    }
    event.now = now;
    history = extend(commands, actor, event);
  }
  return history ? history->turn.ending : (Ending){0};
}

Commands *commands_new(riffle_pool *pool, SearchControl *control, const WireMethods *wire,
                       ClockMoves clock) {
  Commands *commands = g_new(Commands, 1);
  *commands = (Commands){.pool = pool,
                         .events = riffle_pool_new(),
                         .control = control,
                         .wire = wire,
                         .clock = clock,
                         .actors = g_hash_table_new_full(NULL, NULL, NULL, actor_free)};
  return commands;
}

void commands_free(Commands *commands) {
  if (!commands) return;
  g_queue_clear_full(&commands->parked, twins_free);
  g_hash_table_unref(commands->actors);
  riffle_pool_free(commands->events);
  g_free(commands);
}

void commands_assumptions(const Commands *commands, GPtrArray *sentences) {
  g_ptr_array_add(sentences, "programs share nothing but the store, and no timeout of theirs "
                             "comes before an answer");
  if (commands->omits_output)
    g_ptr_array_add(sentences, "the lines that a program prints before its last one do not matter");
  if (commands->has_concurrent_calls)
    g_ptr_array_add(sentences, "a program gets its answers in the order in which its calls ran");
  /* Twins that agree may both have missed a branch that few seeds take. */
  g_ptr_array_add(sentences,
                  "a program's random numbers are one fixed sequence, or its mirror image");
  if (commands->has_server)
    g_ptr_array_add(sentences, "each request has a server process of its own, which starts nothing "
                               "more than 250 ms after its last call and its response");
  if (commands->has_allowed)
    g_ptr_array_add(sentences, "the services in `allow` answer every run alike");
}
