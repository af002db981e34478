/*
 * A world is one step's working copy of the state.
 *
 * A statement touches the world only through effects, each of which gets an interned answer. It is
 * otherwise a pure function, which is what lets run/trace.h cache, suspend and resume it.
 */
#ifndef SIM_STORES_POSTGRES_ENGINE_WORLD_H
#define SIM_STORES_POSTGRES_ENGINE_WORLD_H

#include "sim/stores/postgres/engine/lookup.h"
#include "sim/stores/postgres/engine/state.h"
#include "sim/stores/postgres/postgres.h"

/* What a run of the model has come to rest on, as bits. */
typedef enum Reliance {
  RELIES_ON_SCAN_ORDER = 1,
  RELIES_ON_QUEUES = 2,
  RELIES_ON_PREDICATE_LOCKS = 4,
  RELIES_ON_UUID_ORDER = 8,
  RELIES_ON_INSTANT_STATEMENTS = 16
} Reliance;

/* What outlasts a step. None of it is state. */
typedef struct Engine {
  riffle_pool *pool;
  PostgresOptions options;
  Lookups *lookups;
  bool has_skipped;  /* a wait has been left out under options.shortcuts.skip_waits */
  bool keeps_drawn;  /* sessions remember what they drew from sequences, for currval */
  unsigned reliance; /* Reliance bits */
} Engine;

/* Why a step goes no further. */
typedef enum Halt {
  HALT_NONE,
  HALT_ERROR,
  HALT_SUSPENDED, /* the call waits for a lock, or lets others run */
  HALT_DROPPED    /* the step has no successor */
} Halt;

typedef struct World {
  Engine *engine;
  riffle_pool *pool;
  StoreStep *step;
  Database database;
  Session self;
  bool alone;      /* the setup or a check, which need no locks */
  bool progressed; /* in this step, by something that a switch of actors could follow */
  Halt halt;
  PgError error;
  size_t slot, count;
  const Session *sessions[STORE_MAX_SESSIONS]; /* sessions[slot] is `self` */
} World;

typedef struct Effect Effect;

/* Returns the answer. If it suspends, it must be fit to run again. */
typedef const void *EffectBody(World *world, const Effect *effect);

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
  EFFECT_LASTING = 1 << 6      /* outlives the transaction */
} EffectFlag;

void world_open(World *world, Engine *engine, StoreStep *step);
/* Interns the world. The state lasts as long as it does. */
StoreState world_close(World *world);

/* What names mean to this connection. */
Names world_names(const World *world);

/* Meaningful only if the world has not halted. */
const void *world_perform(World *world, const Effect *effect);

/* Each halts the world and returns NULL. */
void *world_fail(World *world, const char *code, const char *format, ...) G_GNUC_PRINTF(3, 4);
void *world_refuse(World *world, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* At row granularity, suspends the call unless it has only just resumed. True if it did. */
bool world_pause(World *world);

/* Replaces another slot's session. */
void world_set_session(World *world, size_t slot, const Session *session);

/* Gives up skipping waits, because something has happened that a skipped waiter could notice. */
void world_withdraw_skips(World *world);

static inline void world_note(const World *world, const riffle_value *container,
                              const riffle_value *item, Access access) {
  if (world->step->footprint) footprint_note(world->step->footprint, container, item, access);
}

#endif
