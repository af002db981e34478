/* PostgreSQL's types. They are static or interned, so equal types of a pool have one address. */
#ifndef SIM_STORES_POSTGRES_TYPES_TYPE_H
#define SIM_STORES_POSTGRES_TYPES_TYPE_H

#include "riffle.h"

typedef enum PgKind {
  PG_UNKNOWN, /* a quoted literal, NULL or a parameter, until its context gives it a type */
  PG_BOOL,
  /* Each number converts implicitly to those after it. */
  PG_INT2,
  PG_INT4,
  PG_INT8,
  PG_NUMERIC,
  PG_FLOAT4,
  PG_FLOAT8,
  PG_TEXT,
  PG_VARCHAR,
  PG_BPCHAR,
  PG_CITEXT,
  PG_BYTEA,
  PG_UUID,
  PG_DATE,
  PG_TIMESTAMP,
  PG_TIMESTAMPTZ,
  PG_TIME,
  PG_INTERVAL,
  PG_JSON,
  PG_JSONB,
  PG_BIT,
  PG_VARBIT,
  PG_CIDR,
  PG_INET,
  PG_REGCLASS, /* the name of a relation as it was written, such as nextval takes */
  PG_REGTYPE,  /* and likewise of a type and a schema */
  PG_REGNAMESPACE,
  PG_VOID,
  /* The rest are families of types. */
  PG_ENUM,
  PG_RANGE,
  PG_OPAQUE, /* such as tsvector: a schema may have it, but any value other than NULL is refused */
  PG_ARRAY,
  PG_RECORD
} PgKind;

enum { PGTYPE_NO_LIMIT = -1 };

typedef struct PgType PgType;
struct PgType {
  PgKind kind;
  int32_t limit;               /* the modifier: a length or a precision, or PGTYPE_NO_LIMIT */
  int64_t scale;               /* with a limit: a numeric's scale, or an interval's fields */
  const PgType *element;       /* of an array */
  const riffle_value *name;    /* of an opaque type, a range type, or one that the schema defines */
  const riffle_value *labels;  /* a list: an enum's labels in order, or a record's field names */
  const PgType *const *fields; /* of a record, one for each label */
  const PgType *subtype;       /* of a range */
  const PgType *over;          /* of a domain, which copies that type in all but its name and oid */
  const riffle_value *oid;     /* in the catalog, of a type that the schema defines */
};

/*
 * Types of the system catalogs, each a modifier on another: "char" is a text of one byte, oid an
 * int8 that is sent in four bytes, regproc the name of a type's input function, and int2vector an
 * int2[] that counts from 0.
 */
extern const PgType PGTYPE_CHAR, PGTYPE_OID, PGTYPE_PROCEDURE, PGTYPE_VECTOR;

/* The type of a kind before PG_ENUM, with no modifier. */
const PgType *pgtype(PgKind kind);
const PgType *pgtype_limited(riffle_pool *pool, PgKind kind, int32_t limit, int32_t scale);
/* The labels are part of the type: after ALTER TYPE, columns need the new one. */
const PgType *pgtype_enum(riffle_pool *pool, const riffle_value *name, const riffle_value *labels);
const PgType *pgtype_array(riffle_pool *pool, const PgType *element);
const PgType *pgtype_record(riffle_pool *pool, const riffle_value *names,
                            const PgType *const *fields);

const PgType *pgtype_range(riffle_pool *pool, const riffle_value *name, const PgType *subtype);
const PgType *pgtype_opaque(riffle_pool *pool, const riffle_value *name);
/* An enum, a record, a range or an opaque type as the schema defines it. */
const PgType *pgtype_defined(riffle_pool *pool, const PgType *type, const riffle_value *name,
                             const riffle_value *oid);
const PgType *pgtype_domain(riffle_pool *pool, const PgType *over, const riffle_value *name,
                            const riffle_value *oid);
/* The type that a domain is over, with its modifier. Any other type is itself. */
const PgType *pgtype_underlying(const PgType *type);
/* Whether it is a domain, or has one among its elements or fields. */
bool pgtype_has_domain(const PgType *type);
/* Whether it is, or is made of, the type that the schema defines under this oid. */
bool pgtype_contains(const PgType *type, const riffle_value *oid);
/* The type without its domain and its modifier, or those of its elements. */
const PgType *pgtype_base(riffle_pool *pool, const PgType *type);

/* The type with this name in pg_catalog, such as "int4", or NULL. */
const PgType *pgtype_find(const char *name);
/* The reverse, for a kind before PG_ENUM. */
const char *pgtype_catalog_name(PgKind kind);
/* The built-in range type or the opaque type of this name, or NULL. */
const PgType *pgtype_find_opaque(riffle_pool *pool, const char *name);
/* As messages spell it: "integer", "character varying[]". The text belongs to the pool. */
const char *pgtype_name(riffle_pool *pool, const PgType *type);

bool pgtype_is_integer(const PgType *type);
bool pgtype_is_number(const PgType *type);
bool pgtype_is_string(const PgType *type);
/* A date or a timestamp. */
bool pgtype_is_instant(const PgType *type);
bool pgtype_is_json(const PgType *type);
/* Whether it names an object: regclass and its like. */
bool pgtype_is_reference(const PgType *type);
bool pgtype_is_bits(const PgType *type);
bool pgtype_is_network(const PgType *type);
/* An opaque type, or an array of one. */
bool pgtype_is_opaque(const PgType *type);
/* Whether it has equality and an order, which json lacks. */
bool pgtype_is_ordered(const PgType *type);

/* The type of an array's elements, or of a record's field. */
const PgType *pgtype_member(const PgType *type, size_t index);
/* The position from 0 of an enum's label or a record's field, or -1. */
int64_t pgtype_label_index(const PgType *type, const riffle_value *label);

#endif
