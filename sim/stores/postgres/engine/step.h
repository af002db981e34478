/*
 * A step is one step's working copy of the state.
 *
 * A statement touches the step only through effects, each of which gets an interned answer. It is
 * otherwise a pure function, which is what lets run/effect log.h cache, suspend and resume it.
 */
#ifndef SIM_STORES_POSTGRES_ENGINE_STEP_H
#define SIM_STORES_POSTGRES_ENGINE_STEP_H

#include "sim/stores/postgres/engine/lookup.h"
#include "sim/stores/postgres/engine/state.h"
#include "sim/stores/postgres/options.h"

/* What a run of the model has come to rest on, as bits. */
typedef enum Reliance {

  RELIES_ON_QUEUES = 2,
  RELIES_ON_PREDICATE_LOCKS = 4,
  RELIES_ON_FEW_TICKS = 8,
  RELIES_ON_INSTANT_STATEMENTS = 16,
  RELIES_ON_FEW_CHOICES = 1 << 10,
  RELIES_ON_TWO_DIRECTIONS = 1 << 11,
  RELIES_ON_FEW_DRAWS = 1 << 20,
  RELIES_ON_NO_NOTIFICATIONS = 1 << 21
} Reliance;

typedef struct Clock Clock;

/* What outlasts a step. None of it is state. */
typedef struct Engine {
  riffle_pool *pool;
  PostgresOptions options;
  RowIndexes *lookups;
  Clock *clock;
  struct IdClasses *ids; /* NULL unless options.shortcuts.opaque_ids */
  /* Set if the engine learns from running statements, and so cannot share what others have cached.
   */
  const void *cache_owner;
  bool has_skipped;          /* a wait has been left out under options.shortcuts.skip_waits */
  bool keeps_drawn;          /* sessions remember what they drew from sequences, for currval */
  bool numbers_transactions; /* they get an id as they first write, for txid_current */
  unsigned reliance;         /* Reliance bits */
  /* What has been met so far, which shortcuts.h explains. */
  bool locks_tables;  /* in a mode that can conflict */
  bool shares_claims; /* two transactions have claimed one key at once */
  bool keys_move;
  const Tree *timed_calls; /* texts */
  const Tree *late_reads;  /* a grid: the tables that a text reads from a snapshot after a pause */
  const Tree *matched_columns; /* a grid: the slots of a table in which a value has been sought */
  const Tree *wanted_modes;    /* a grid: the LockMode bits in which a row has been asked for */
} Engine;

/* Why a step goes no further. */
typedef enum PgHalt {
  HALT_NONE,
  HALT_ERROR,
  HALT_SUSPENDED, /* the call waits for a lock, or lets others run */
  HALT_DROPPED    /* the step has no successor */
} PgHalt;

/* What a step has done so far, of all that another actor could tell or alter. */
typedef enum Exposure {
  EXPOSED_NOTHING,
  EXPOSED_ONE_FETCH, /* of a row by its key */
  EXPOSED_MORE
} Exposure;

/* The aspects of a Resource. */
enum {
  ASPECT_DATA,
  ASPECT_LOCK,
  ASPECT_KEY_LOCK,
  ASPECT_CLAIM,
  ASPECT_PREDICATE,
  ASPECT_FIRST_COLUMN
};

enum { MAX_STEP_CHOICES = 6 };

/* The choices of one step, which is run once for each combination of them. */
typedef struct PgChoices {
  uint32_t taken[MAX_STEP_CHOICES];
  uint32_t counts[MAX_STEP_CHOICES];
  size_t made;

  const char *sentence; /* for the trace: that of the last choice that was not the first option */
} PgChoices;

typedef struct PgStep {
  Engine *engine;
  riffle_pool *pool;
  StoreStep *store_step;
  Database database;
  Session self;
  bool alone;      /* the setup or a check, which need no locks */
  bool progressed; /* in this step, by something that a switch of actors could follow */
  bool runs_ahead; /* it only fills the effect log, so it never pauses and has no successor */
  bool begins_transaction; /* in this step */
  bool at_pause;           /* the effect in hand comes first in a step that has exposed nothing */
  bool snapshot_is_fresh;  /* the command in hand sees the latest commits, and has not paused */
  Exposure exposure;
  uint32_t skipped_pauses;
  PgHalt halt;
  PgError error;
  const riffle_value *lines; /* as in StoreSuccessor */
  PgChoices *choices;        /* NULL where the first option will do */
  size_t slot, count;
  const Session *sessions[STORE_MAX_SESSIONS]; /* sessions[slot] is `self` */
} PgStep;

typedef struct Effect Effect;

/* Returns the answer. If it suspends, it must be fit to run again. */
typedef const void *EffectBody(PgStep *step, const Effect *effect);

/* Each body says which of the other members it reads. */
struct Effect {
  EffectBody *body;
  const Table *table;
  const Row *row;
  const void *subject;
  const riffle_value *value;
  unsigned mode;  /* a LockMode */
  unsigned flags; /* EffectFlag bits */
};

typedef enum EffectFlag {
  /* A lock that is taken is an error, or is passed over. Without either, the effect waits. */
  EFFECT_NOWAIT = 1 << 0,
  EFFECT_SKIP_LOCKED = 1 << 1,
  /* Waiting for this row is the same as sending the statement once it is free... */
  EFFECT_MAY_COME_LATER = 1 << 2,
  EFFECT_READS_CLOCK = 1 << 3, /* ...but only inside a transaction block */
  EFFECT_LATEST = 1 << 4,      /* looks past the transaction's snapshot, as foreign keys do */
  EFFECT_WIDE = 1 << 5,        /* PostgreSQL may do this read or write through other indexes too */
  EFFECT_LASTING = 1 << 6,     /* outlives the transaction */
  EFFECT_MAY_STOP = 1 << 7     /* effect_cover will say how much of the table this read covers */
} EffectFlag;

void step_open(PgStep *step, Engine *engine, StoreStep *store_step);
/* Interns the step. The state lasts as long as it does. */
StoreState step_close(PgStep *step);

/* What names mean to this connection. */
Names step_names(const PgStep *step);

/* Meaningful only if the step has not halted. */
const void *step_perform(PgStep *step, const Effect *effect);

/* Each halts the step and returns NULL. */
void *step_fail(PgStep *step, const char *code, const char *format, ...) G_GNUC_PRINTF(3, 4);
void *step_refuse(PgStep *step, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether the step's error says that the SQL is wrong, or is refused. That ends the scenario. */
bool step_error_is_mistake(const PgStep *step);
/* Adds a place in a function, as PgError has it, to the step's lines. */
void step_note_line(PgStep *step, const riffle_value *place);

/*
 * At row granularity, suspends the call unless it has only just resumed. True if it did. With
 * `skip_pauses` it also runs on if the step has exposed nothing, since it might then as well have
 * begun here.
 */
bool step_pause(PgStep *step);

/* The same, before locking the one row that the step has fetched, where only its key matters. */
bool step_pause_for_fetched_row(PgStep *step);

/*
 * Makes the step branch `count` ways, and returns this branch's number from 0. The setup and the
 * checks get 0. A trace shows `sentence` at a step that took another branch; it may be NULL, and
 * must last as long as the pool.
 */
size_t step_choose(PgStep *step, size_t count, const char *sentence);
/* Moves on to the next combination of a step's choices. False after the last. */
bool step_choices_advance(PgChoices *choices);

/* Whether the step explores this kind of choice, which is a Narrowing. */
static inline bool step_explores(const PgStep *step, unsigned narrowing) {
  return !step->alone && !(step->engine->options.assume & narrowing);
}

/* Replaces another slot's session. */
void step_set_session(PgStep *step, size_t slot, const Session *session);

/* Every access to what sessions share must come through one of these. */
static inline void step_touch(PgStep *step, Resource resource, unsigned access) {
  if (!(access & ACCESS_RECALLED)) step->exposure = EXPOSED_MORE;
  footprint_touch(step->store_step->footprint, resource, access);
}

static inline void step_note(PgStep *step, const riffle_value *container, const riffle_value *item,
                             unsigned access) {
  step_touch(step, (Resource){container, item, ASPECT_DATA}, access);
}

/* The step takes a snapshot from which a later one may read. */
static inline void step_keep_snapshot(PgStep *step) {
  step->exposure = EXPOSED_MORE;
  if (step->store_step->footprint) step->store_step->footprint->keeps_snapshot = true;
}

#endif
