/* The functions and procedures that a schema defines, and the triggers that call them. */
#ifndef SIM_STORES_POSTGRES_CATALOG_FUNCTION_H
#define SIM_STORES_POSTGRES_CATALOG_FUNCTION_H

#include "sim/stores/postgres/catalog/catalog.h"

typedef enum Volatility { VOLATILITY_VOLATILE, VOLATILITY_STABLE, VOLATILITY_IMMUTABLE } Volatility;

typedef enum PseudoType {
  PSEUDO_NONE,
  PSEUDO_ELEMENT, /* anyelement and its like, which stand for one type in each call */
  PSEUDO_ARRAY,   /* an array of that type */
  PSEUDO_RECORD,
  PSEUDO_TRIGGER
} PseudoType;

typedef struct DeclaredType {
  PseudoType pseudo;
  const PgType *type; /* for PSEUDO_NONE. Read it through catalog_current_type */
} DeclaredType;

typedef struct FunctionParameter {
  const char *name; /* or NULL */
  DeclaredType type;
  bool is_input, is_output, is_variadic;
  const Stored *fallback; /* the default, or NULL */
} FunctionParameter;

/* Functions share their names, so names_find knows none of them. */
typedef struct PgFunction {
  Object object;
  const FunctionParameter *parameters; /* with the columns of RETURNS TABLE as outputs */
  size_t parameter_count;
  DeclaredType result;
  Volatility volatility;
  bool returns_set, returns_table, is_procedure, is_strict, is_definer, is_plpgsql;
  const char *source;                        /* the body as it was quoted, or else... */
  const Stored *body;                        /* ...RETURN or BEGIN ATOMIC */
  const PgQuery__VariableSetStmt **settings; /* of its SET clauses */
  size_t setting_count;
} PgFunction;

/* The functions that a name can mean, in the order of the search path. */
GPtrArray *functions_named_new(riffle_pool *pool, Names names, QualifiedName name);
/* The key under which catalog_put files the functions of a name. */
const riffle_value *function_link_key(riffle_pool *pool, const char *name);
/* Whether two have the same types of input, so that one replaces or hides the other. */
bool functions_share_signature(const PgFunction *a, const PgFunction *b);
size_t function_output_count(const PgFunction *function);

/* The type that is declared, where `element` is what anyelement stands for. NULL for a record. */
const PgType *declared_type_resolve(riffle_pool *pool, const Catalog *catalog,
                                    DeclaredType declared, const PgType *element);
/* The type of one row of the result. NULL for a record whose columns the call must list. */
const PgType *function_result_type(riffle_pool *pool, const Catalog *catalog,
                                   const PgFunction *function, const PgType *element);

/* The first three are those of WriteCommand. */
typedef enum TriggerEvent {
  TRIGGER_INSERT = WRITE_INSERT,
  TRIGGER_UPDATE = WRITE_UPDATE,
  TRIGGER_DELETE = WRITE_DELETE,
  TRIGGER_TRUNCATE = 8
} TriggerEvent;

/* Under which values of session_replication_role a trigger fires. */
typedef enum TriggerMode {
  TRIGGER_DISABLED = 0,
  TRIGGER_ON_ORIGIN = 1,
  TRIGGER_ON_REPLICA = 2,
  TRIGGER_ALWAYS = 3
} TriggerMode;

typedef struct PgTrigger {
  Constraint constraint;
  Oid function; /* NULL for one that PostgreSQL or an extension provides */
  const char *function_name;
  const riffle_value *arguments; /* a list of strings */
  unsigned events;               /* TriggerEvent bits */
  TriggerMode mode;
  bool is_before, for_each_row, is_constraint;
  const Tree *columns;               /* the slots of UPDATE OF, as a set; NULL for any */
  const Stored *condition;           /* WHEN, or NULL */
  const char *old_table, *new_table; /* the names of its transition tables, or NULL */
} PgTrigger;

/* The table's trigger with this oid, or NULL. */
const PgTrigger *table_find_trigger(const Table *table, Oid oid);

#endif
