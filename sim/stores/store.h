/*
 * What the search knows of a store.
 *
 * A model is a pure function from (state, connection, request) to successors. Its state is:
 *
 *   shared     what outlives a connection: the schema, committed data, sequences. A check reads
 *              this alone, so nothing uncommitted may be in it.
 *   sessions   one for each connection: its open transaction, its locks, its call in flight.
 *              NULL is a connection that holds nothing, and a session returns to NULL when it can.
 *
 * Each part is a blob of the scenario's pool (or NULL), and the search compares them by address.
 * They must be complete, since equal states are merged, and should be canonical: no transaction
 * ids, commit counters or insertion order.
 *
 * No part may name a slot, and permuting the sessions must permute the successors likewise. The
 * search sorts interchangeable actors, and adds and removes slots as trigger deliveries come and
 * go. Work out who waits for whom from the locks that the sessions hold.
 */
#ifndef SIM_STORES_STORE_H
#define SIM_STORES_STORE_H

#include "riffle.h"
#include "sim/base/problem.h"
#include "sim/stores/footprint.h"
#include "sim/stores/narrowing.h"
#include "sim/stores/placeholder.h"
#include "sim/stores/request.h"

enum { STORE_MAX_SESSIONS = 200, STORE_ID_GAP = 1000000 };

typedef struct StoreState {
  const void *shared;
  const void *const *sessions;
  size_t count;
} StoreState;

typedef enum StoreRole {
  STORE_ACTOR,
  STORE_SETUP, /* alone, and fires no trigger */
  STORE_CHECK  /* alone and read-only: a write is a problem */
} StoreRole;

typedef enum StoreFault {
  STORE_NO_FAULT,
  STORE_ABORT,     /* the commit fails and nothing lands */
  STORE_LOST_REPLY /* the commit lands, and the caller gets an error */
} StoreFault;

/* A change that wakes a trigger. */
typedef struct StoreEvent {
  size_t trigger;           /* its index among those the store was opened with */
  const riffle_value *data; /* {id, path, params, before, after} */
} StoreEvent;

typedef struct StoreSuccessor {
  StoreState state; /* with as many sessions as before; a step may change any of them */
  /* If false, the call is still in flight (waiting, or between rows) and is stepped again. */
  bool answered;
  riffle_answer answer;
  bool committed; /* a write has become visible to all, so the `always` checks are due */
  const StoreEvent *events;
  size_t event_count;
  const char *choice; /* a lasting sentence on why the real system may do this, or NULL */
  /* How many more steps, each with one successor, it takes to come here without `skip_pauses`. */
  uint32_t skipped_pauses;
  /* The lines of stored functions that the step ran, each as [function, number, text], or NULL. */
  const riffle_value *lines;
} StoreSuccessor;

typedef struct StoreStep StoreStep;
struct StoreStep {
  StoreState state;
  size_t slot;
  /*
   * One for which request_reaches_store holds. CLOSE rolls back, frees every lock and leaves a
   * NULL session, in one answered step; it comes only between calls, for a session that is not
   * NULL.
   */
  const riffle_request *request;
  const char *actor; /* whose step it is; the copies of an actor share one name */
  riffle_time now;
  bool still_clock;  /* all actors read one time, to see whether a violation needs more */
  bool reversed_ids; /* generated ids sort in the opposite of their usual order */
  StoreRole role;
  /* With a fault, yield only successors that suffer it: none, unless this step would commit. */
  StoreFault fault;
  Footprint *footprint; /* where to note what the step depends on and changes; may be NULL */
  Problem *problem;     /* set by the store, without a position, to end the scenario with exit 2 */
  /* Set by the store when it has withdrawn a shortcut for good; the search then starts again. */
  bool restart;
  bool gave_ids;      /* set by the store when it has generated ids whose order may show */
  bool drew_id;       /* set by the store when it has taken an id from a series of the actor's */
  bool read_sequence; /* set by the store when the step reads the state of a sequence */
  /* Called for each successor, in an order that saved schedules rely on. It copies what it needs.
   */
  void (*yield)(StoreStep *step, const StoreSuccessor *successor);
  void *context;
};

typedef enum StorePhase {
  STORE_IDLE, /* between calls, and there is nothing that closing the connection would undo */
  STORE_BETWEEN_CALLS,
  STORE_IN_FLIGHT, /* waiting, or part of the way through a call */
  STORE_READY,     /* in flight on a live store, which cannot try a step, and able to move */
  /* In flight and due: woken, or a possible deadlock victim. While any is, only those may step. */
  STORE_URGENT
} StorePhase;

/* What a session has or wants, for reports. Its names are those that `contents` gives. */
typedef struct StoreHolding {
  enum { STORE_LOCK, STORE_AWAITED, STORE_DRAFT } kind;
  const riffle_value *container; /* a table or a collection, or words for another kind of lock */
  const riffle_value *item;      /* a row or a document; NULL for the container itself */
  /* The mode of a lock, in words. For a row that is not committed, its fields or NULL if deleted.
   */
  const riffle_value *value;
} StoreHolding;

/* Where a live store's call stands that could go on without waiting for anyone. */
typedef enum StorePause {
  STORE_NO_PAUSE,
  STORE_PAUSE_UNNOTICED, /* nobody could tell if it went on at once */
  STORE_PAUSE_NOTICED
} StorePause;

/* What the schedules of a live store may have left out. */
typedef enum StoreGapKind {
  STORE_GAP_HURRIED, /* left out only by a search that `hurries`, or passes over noticed pauses */
  STORE_GAP_HIDDEN,  /* a point at which the store cannot be stopped or steered */
  STORE_GAP_OPEN     /* an order, a plan or a draw that the store chooses itself */
} StoreGapKind;

typedef struct StoreGap {
  const char *reason; /* NULL if there is no such gap */
  const char *file;   /* of the call, or NULL */
  int line;
} StoreGap;

typedef struct Store Store;

/* How a message begins if it concerns one line of the request's text. */
#define STORE_LINE_PREFIX "line %d of the SQL: "

typedef struct StoreMethods {
  /* The shared state of an empty database. A live store wipes its server and its connections. */
  bool (*start)(Store *store, const void **shared, Problem *problem);
  /* Yields nothing if the call cannot move now. */
  void (*step)(Store *store, StoreStep *step);
  /* Asked only about sessions that are not NULL. */
  StorePhase (*phase)(Store *store, StoreState state, size_t slot);
  /*
   * Whether the request, while the clock stands still, commutes with all that others can ever do:
   * it has one answered successor, which changes only this session. BEGIN is the example.
   */
  bool (*invisible)(Store *store, const void *session, const riffle_request *request);
  /* For reports: marks in `blockers` the slots that keep this request from moving. */
  void (*blockers)(Store *store, StoreState state, size_t slot, const riffle_request *request,
                   bool *blockers);
  /* For `serial` and a model's reports: each table or collection, to each row key or id, to its
   * fields. */
  const riffle_value *(*contents)(Store *store, const void *shared);
  /* Adds a static sentence for each thing that a pass on the steps taken so far rests on. */
  void (*assumptions)(Store *store, GPtrArray *sentences);
  void (*free)(Store *store);
  /* For reports: adds the StoreHoldings of a session that is not NULL. Optional. */
  void (*holdings)(Store *store, StoreState state, size_t slot, GArray *holdings);
  /* Optional: whether two shared states have the same data, and differ in a sequence. */
  bool (*differ_only_in_sequences)(Store *store, const void *shared, const void *other);
  /*
   * Optional. Actors are stuck, perhaps only because waits that would have been a deadlock were
   * skipped. The store skips no more of them, and returns whether the search must start again.
   */
  bool (*doubt_stuck)(Store *store);
  /* Optional: what a placeholder may stand for. False if the store has not given that one. */
  bool (*id_range)(Store *store, const riffle_value *placeholder, IdRange *range);
  /*
   * Optional. Makes the store generate other ids from here on: other uuids, and for each sequence
   * numbers from a multiple of STORE_ID_GAP of its own, if it goes that far. Gives the new state.
   */
  const void *(*move_ids)(Store *store, const void *shared);
} StoreMethods;

/* The first member of each store's own struct. */
struct Store {
  const StoreMethods *methods;
  riffle_store kind;
  /*
   * A real server, where a step really happens: it yields at most one successor, and only the
   * newest state can be stepped. Each schedule begins with `start` and runs the setup again.
   */
  bool live;
  bool pauses;      /* it is live and stops inside statements, though not where its model does */
  bool looks_back;  /* set before `start`: checks will also read the state before the last step */
  bool kept;        /* whoever opened it frees it, so that several systems can use it in turn */
  bool hurries;     /* set by the search: BEGIN is invisible even where the clock could tell */
  unsigned lessons; /* rises when a live store learns that more pauses or calls can be noticed */
  /* Both are optional, for a live store. */
  StorePause (*pause)(Store *store, size_t slot);
  StoreGap (*gap)(Store *store, StoreGapKind kind);
};

/* What a model may do to go faster. None changes the outcomes that can be reached. */
typedef struct StoreShortcuts {
  bool cache; /* reuse the results of statements */
  /* The store may withdraw these by setting `restart`, which only the graph search can obey. */
  bool skip_waits;  /* yield nothing for a call that would wait, if sending it later is the same */
  bool opaque_ids;  /* give placeholders for serial ids, which the search must then audit */
  bool still_clock; /* keep SQL's clock from ticking while nothing can tell */
  bool skip_pauses; /* run on where no other actor could tell that the call had stopped */
  bool forget_unread; /* leave out of the state what no statement has yet asked for */
} StoreShortcuts;

#endif
