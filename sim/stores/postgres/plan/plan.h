/*
 * A statement, translated for one schema.
 *
 * Each level of a query is one SQLite SELECT, and each entry of its FROM is a Source: a virtual
 * table over a table's rows or over another PlanQuery's. SQLite joins, filters, groups and sorts.
 * What PostgreSQL does above that (locks, DISTINCT, LIMIT, set operations, writes) is done in run/.
 *
 * A Source can be pinned to one row. That is how a row is re-checked after a wait, and how
 * RETURNING, constraints and the like are evaluated.
 */
#ifndef SIM_STORES_POSTGRES_PLAN_PLAN_H
#define SIM_STORES_POSTGRES_PLAN_PLAN_H

#include "sim/stores/postgres/catalog/catalog.h"
#include "sim/stores/postgres/expr/expr.h"

typedef struct PlanQuery PlanQuery;

/* In SQL, a Source has the columns c1, c2..., then this one, which identifies the row. */
#define SOURCE_HANDLE "handle"
/* Takes a Source's number and what its query captures, and makes the Source's one argument. */
#define SOURCE_PACK "riffle_pack"

typedef struct Source {
  const char *name;
  struct Plan *plan;
  /* At most one of these. With none, it is only ever read while pinned. */
  const Table *table;
  PlanQuery *query;
  const struct SystemTable *system;
  const PgView *view;                 /* whose `query` it is */
  PlanQuery *recursion;               /* whose latest round it shows */
  const PgQuery__SelectStmt *written; /* for a subquery in an expression */
  size_t width;
  const PgType *const *types;
  bool may_stop_early;      /* an index may sort this scan, which skips locked rows */
  bool scans_in_open_order; /* each scan of `table` is a choice of order */
  unsigned table_lock;      /* the LockMode that the statement takes on `table`, or 0 */
  Role user;                /* whose privileges and policies hold, for a view or a table_lock */
  const Tree *slots_read;   /* a set */
  struct Frame *frame;      /* of the query that reads it */
  PlanQuery *policy;        /* over a row of the table: gives a row if the user may see it */
  /* While running. A handle is a Row for a table, and otherwise a list. NULL pins it to no row. */
  bool pinned;
  const void *pin;
  enum { PLACE_ANY, PLACE_OUTERMOST, PLACE_INNERMOST } place; /* in the loops of its join */
  bool drives_variant; /* its scan decides what is locked first, under the chosen PlanVariant */
} Source;

/* A column of an outer query, which an inner one gets as a parameter. */
typedef struct Capture {
  const struct Frame *owner;
  const PgExpr *expr;
} Capture;

/* What a PlanQuery shares with the smaller ones that serve it, such as its LIMIT. */
typedef struct Frame {
  GPtrArray *captures;
  bool is_volatile;
  const PlanQuery *recursion; /* whose latest round it reads, directly or not */
} Frame;

typedef struct RowMark {
  size_t leaf;
  unsigned mode;  /* a LockMode */
  unsigned flags; /* EffectFlag bits */
} RowMark;

typedef enum PartnerKind { PARTNER_IN, PARTNER_EXISTS, PARTNER_NOT_EXISTS } PartnerKind;

/* A term of WHERE whose subquery PostgreSQL joins, so that a re-check keeps the row that it found.
 */
typedef struct Partner {
  PartnerKind kind;
  Source *source;  /* over the subquery */
  PlanQuery *term; /* has a row if the term holds for the pinned leaves */
} Partner;

/* Some columns of a PlanQuery. */
typedef struct ColumnSpan {
  size_t first, count;
} ColumnSpan;

/* What decides whether the order of a SELECT's rows is a choice. See open_order.h. */
typedef struct RowOrder {
  GPtrArray *inputs;        /* the Sources of its FROM; NULL for a query that only wraps another */
  const PgType **key_types; /* of the sort keys, whose columns follow the handles */
  size_t key_count;
  bool sorted;
  bool hashed;         /* GROUP BY or DISTINCT gives its rows in an order of its own */
  bool folds;          /* an aggregate or a window depends on the order of its input */
  bool picks;          /* DISTINCT ON keeps the first row of each kind */
  bool shows;          /* its reader can tell the order of its rows */
  bool is_choice;      /* rows that tie are read in each order */
  GPtrArray *variants; /* the PlanVariants of variants.h, or NULL */
} RowOrder;

typedef enum QueryKind {
  QUERY_SELECT,
  QUERY_UNION,
  QUERY_INTERSECT,
  QUERY_EXCEPT,
  QUERY_RECURSION,
  QUERY_INSERT,
  QUERY_UPDATE,
  QUERY_DELETE
} QueryKind;

typedef struct Change {
  const Table *table;
  Source *target;
  PlanQuery *rows; /* INSERT: whole rows. Otherwise what SET gives, with the target as leaf 0 */
  PlanQuery *returning; /* over the same leaves; for INSERT, over the target and its xmax */
  int *slots;           /* that SET assigns */
  size_t slot_count;
  unsigned flags;   /* EffectFlag bits for the row locks */
  const int *given; /* the slots that INSERT lists */
  size_t given_count;
  /* As Source's `policy`: for a row that is inserted, one that is updated, and one in conflict. */
  PlanQuery *insert_policy, *update_policy, *conflict_policy;
  /* ON CONFLICT */
  bool *arbiters;         /* by index; NULL without the clause */
  bool takes_any_arbiter; /* it names none, so those that only a partition has count too */
  PlanQuery *upsert;      /* what SET gives, over the target and EXCLUDED; NULL for DO NOTHING */
} Change;

struct PlanQuery {
  QueryKind kind;
  struct Plan *plan;
  Frame *frame;
  size_t count; /* of the columns that it gives */
  size_t width; /* with those that only serve `distinct` and `ties` */
  const char **names;
  const PgType **types;
  const PgExpr **untyped; /* the literals and parameters among them that await a type */
  FlowUse **outputs;      /* by column, each perhaps NULL; or NULL, where they are not followed */
  bool is_cte;
  bool deduplicates;
  ColumnSpan distinct;
  /* A SELECT */
  const char *sql; /* its columns are followed by the handle of each leaf */
  GPtrArray *leaves;
  GPtrArray *marks;    /* RowMark */
  GPtrArray *partners; /* Partner; set if its rows can be re-checked */
  GPtrArray *filters;  /* Queries over its own Source, which a row must pass before it is locked */
  bool locks_later;    /* its marks are applied by the outer query, to the rows that get that far */
  PlanQuery *limits;   /* gives OFFSET and LIMIT */
  ColumnSpan ties;     /* for WITH TIES */
  PlanQuery
      *projection; /* gives the columns after the sort, where it matters when they are computed */
  RowOrder order;
  /* The other kinds */
  PlanQuery *left, *right;
  Change *change;
  /* While running */
  GSList *idle_statements;
  bool reruns; /* each reader starts it again */
  struct Buffer *buffer;
  const GPtrArray *round;
};

/* See expr/flow.h and exec/id_flow.h. */
typedef struct PlanFlow {
  FlowUse *latest_use;
  struct IdClass **parameters; /* once a caller has sent it */
  bool noted;
} PlanFlow;

typedef struct Plan {
  Arena *arena;
  GPtrArray *arrays, *sources, *queries; /* all that it owns */
  const Node *statement;                 /* NULL for the plans of a table's rules */
  const riffle_value *identity;          /* the same for equal statements; made when first needed */
  PlanQuery *root;
  const struct PgFunction *procedure; /* of a CALL */
  GPtrArray *writing_ctes;
  size_t parameter_count;
  const PgType *const *parameter_types; /* in a function, NULL for a variable that is not used */
  const char *write_command;            /* as errors name it, if it writes or locks rows */
  bool changes_rows;
  bool calls_functions; /* of the schema */
  bool lends_snapshot;  /* to one that is not volatile */
  bool joins;           /* so that PostgreSQL might scan a table where riffle goes by key */
  bool reads_clock;     /* or a setting */
  const Tree *uses;     /* a grid of the oids and slots that it depends on; null for no slot */
  PlanFlow flow;
} Plan;

/* What translating needs. */
typedef struct PlanContext {
  riffle_pool *pool;
  Bridge *bridge;
  Names names;
  uint64_t *source_count; /* keeps the Sources of one connection apart */
  PgError *error;
  const riffle_value *declared;      /* the oids that a client gives the parameters, or NULL */
  RoutineBody *call_function;        /* its routine's variant is the oid of a PgFunction */
  const struct Variables *variables; /* NULL outside a function */
  bool ignores_order;                /* the caller cannot tell the order of the rows */
} PlanContext;

/* For SELECT, INSERT, UPDATE, DELETE and CALL. NULL on an error. */
Plan *plan_new(const PlanContext *context, const Node *statement, size_t parameter_count);
/* Gives `container` with the part that `part` names set to its value, as in `a[i].b := value`. */
Plan *plan_new_assignment(const PlanContext *context, const Node *container,
                          const PgQuery__ResTarget *part);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

#endif
