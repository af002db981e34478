/* Readers for libpg_query's parse tree, in which an absent string is "" and an absent node NULL. */
#ifndef SIM_STORES_POSTGRES_SQL_NODE_H
#define SIM_STORES_POSTGRES_SQL_NODE_H

#include "sim/base/arena.h"

#include <pg_query/pg_query.pb-c.h>
#include <stdbool.h>

typedef PgQuery__Node Node;

#define NODE_KIND(kind) PG_QUERY__NODE__NODE_##kind
#define NODE_IS(node, kind) ((node) && (node)->node_case == NODE_KIND(kind))

/* The text of a String node, or NULL for any other. */
static inline const char *node_text(const Node *node) {
  return NODE_IS(node, STRING) ? node->string->sval : NULL;
}

/* The string of a quoted literal, or NULL for any other node. */
static inline PgQuery__String *node_literal(const Node *node) {
  bool is_text = NODE_IS(node, A_CONST) && node->a_const->val_case == PG_QUERY__A__CONST__VAL_SVAL;
  return is_text ? node->a_const->sval : NULL;
}

/* For unpacking a tree into an arena. */
ProtobufCAllocator node_allocator(Arena *arena);
Node *node_copy(Arena *arena, const Node *node);
/* A String node. */
Node *node_of_text(Arena *arena, const char *text);
/* The nodes of one kind anywhere in a tree. */
GPtrArray *nodes_within_new(const Node *root, PgQuery__Node__NodeCase kind);

/* A string of the tree, or NULL if it is absent. */
static inline const char *text_or_null(const char *text) {
  return *text ? text : NULL;
}

/* A name with its schema, which is NULL where none was written. */
typedef struct QualifiedName {
  const char *schema;
  const char *name;
} QualifiedName;

static inline QualifiedName name_of_range(const PgQuery__RangeVar *range) {
  return (QualifiedName){text_or_null(range->schemaname), range->relname};
}

static inline QualifiedName name_of_parts(Node *const *parts, size_t count) {
  return (QualifiedName){count > 1 ? node_text(parts[count - 2]) : NULL,
                         node_text(parts[count - 1])};
}

/* The node as `a = b`, or NULL if it is anything else. */
const PgQuery__AExpr *node_equality(const Node *node);

/* Appends the terms that AND joins at the top of a condition, whatever their parentheses. */
void node_add_conjuncts(GPtrArray *terms, const Node *condition);

#endif
