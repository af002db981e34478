/*
 * What one step has depended on and changed. Steps whose footprints do not conflict commute:
 * neither alters the answer, the effect or the blocking of the other. A store must therefore note
 * every read (of absence too), write, lock and counter, also for a call that turns out to be
 * blocked, and note a whole container when in doubt.
 */
#ifndef SIM_STORES_FOOTPRINT_H
#define SIM_STORES_FOOTPRINT_H

#include <glib.h>

#include "riffle.h"

/*
 * An item of a container, such as a row of a table, named by interned values. A NULL item is the
 * whole container. Resources of different aspects never overlap: a row's data is one, and each kind
 * of lock on it another.
 */
typedef struct Resource {
  const riffle_value *container;
  const riffle_value *item;
  uintptr_t aspect;
} Resource;

typedef enum Access {
  /* Exactly one of these. A shared lock is a read, and an exclusive one a write. */
  ACCESS_READ = 1 << 0,
  ACCESS_WRITE = 1 << 1,
  ACCESS_ALTER = 1 << 2, /* a change that conflicts with reads and writes, but not with its like */
  /* And any of these. */
  ACCESS_RECALLED = 1 << 3,   /* a read of how things were when an earlier step kept a snapshot */
  ACCESS_ENTANGLED = 1 << 4,  /* it bears on every step of its transaction, as at serializable */
  ACCESS_ACQUIRES = 1 << 5,   /* the taking of a lock, which waits for as long as it must */
  ACCESS_PROBES = 1 << 6,     /* a try at a lock, which tells the actor if it is taken */
  ACCESS_AFTER_MUTEX = 1 << 7 /* it came after footprint_need; the footprint adds this itself */
} Access;

/* The containers that are no table or collection. They are told apart by their addresses. */
extern const riffle_value RESOURCE_CLOCK, RESOURCE_EMITTED, RESOURCE_IDS, RESOURCE_ORDERS,
    RESOURCE_COUNTERS;

typedef struct Touch {
  Resource resource;
  uintptr_t access; /* Access bits */
} Touch;

enum { FOOTPRINT_MUTEXES = 16, FOOTPRINT_NO_BLOCKER = -1 };

/* A mutex is a lock that no two sessions can hold at once. A store need not tell of any. */
typedef struct Footprint {
  GArray *touches;
  Resource held[FOOTPRINT_MUTEXES]; /* some of the mutexes that the session had before the step */
  size_t held_count;
  Resource needed;     /* see footprint_need; its container is NULL if there is none */
  bool past_needed;    /* the run of the step that is under way has come that far */
  int blocker;         /* the slot that holds `needed`, or FOOTPRINT_NO_BLOCKER */
  bool keeps_snapshot; /* for later steps to recall */
  bool keeps_mutex;    /* the actor may hold one after the step */
} Footprint;

Footprint *footprint_new(void);
void footprint_free(Footprint *footprint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Footprint, footprint_free)
void footprint_reset(Footprint *footprint);

/* Does nothing if `footprint` is NULL. */
void footprint_touch(Footprint *footprint, Resource resource, unsigned access);

/* The same, for the data of a resource. */
static inline void footprint_note(Footprint *footprint, const riffle_value *container,
                                  const riffle_value *item, unsigned access) {
  footprint_touch(footprint, (Resource){container, item, 0}, access);
}

/* Adds to `held`. Returns whether there is room for more. */
bool footprint_hold(Footprint *footprint, Resource mutex);

/* From here, the step has no successor while another session holds this. Only the first counts. */
void footprint_need(Footprint *footprint, Resource mutex);

/* Whether these accesses to one resource conflict. */
static inline bool accesses_clash(unsigned a, unsigned b) {
  const unsigned kinds = (a | b) & (ACCESS_READ | ACCESS_WRITE | ACCESS_ALTER);
  return kinds != ACCESS_READ && kinds != ACCESS_ALTER;
}

#endif
