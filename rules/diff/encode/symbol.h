/*
 * A symbol is the result of an expression for a request that is not known: a formula for when it is
 * an error, and a term for its value otherwise.
 *
 * A collection that the rules build keeps its shape, so that asking what is in it can be answered
 * from its parts. One that comes from the request is opaque, and known only by what is asked of it.
 */
#ifndef RULES_DIFF_ENCODE_SYMBOL_H
#define RULES_DIFF_ENCODE_SYMBOL_H

#include "rules/diff/encode/encoder.h"

/* Here RULE_PLACEHOLDER is the type of a whole path that has a placeholder in it. */
typedef unsigned Types;
#define TYPE(name) (1U << RULE_##name)
#define TYPES_ALL (TYPE(ERROR) - 1)
#define TYPES_NUMBER (TYPE(INT) | TYPE(FLOAT))
#define TYPES_TREE (TYPE(LIST) | TYPE(MAP))
#define TYPES_JSON (TYPE(NULL) | TYPE(BOOL) | TYPES_NUMBER | TYPE(STRING) | TYPES_TREE)
#define TYPES_STORED                                                                               \
  (TYPES_JSON | TYPE(BYTES) | TYPE(TIMESTAMP) | TYPE(LATLNG) | TYPE(VECTOR) | TYPE(PATH))
/* Those of which two values can be alike, as in a set, and not identical. */
#define TYPES_TWINNED (TYPES_NUMBER | TYPES_TREE | TYPE(VECTOR))

/* Where a value may come from, which limits what its items and fields can be. */
typedef enum Origin {
  ORIGIN_STORED = 1,
  ORIGIN_WRITTEN = 2,
  ORIGIN_TOKEN = 4,
  ORIGIN_FILTER = 8,
  ORIGIN_TEXT = 16, /* it holds only strings */
  ORIGIN_COMPUTED = 32
} Origin;

typedef enum Shape {
  /* shape                parts */
  SHAPE_OPAQUE,
  SHAPE_CHOICE,     /* then, otherwise; by `condition` */
  SHAPE_PATH,       /* none; the term spells out its segments */
  SHAPE_MAP,        /* key, value, key, value... */
  SHAPE_DIFF,       /* the map after, the map before */
  SHAPE_LIST,       /* items */
  SHAPE_KEYS,       /* map */
  SHAPE_VALUES,     /* an opaque map */
  SHAPE_CONCAT,     /* list, list */
  SHAPE_REMOVE_ALL, /* list, list */
  SHAPE_SEARCHED,   /* list; what `in` finds there, which is not quite its items */
  SHAPE_SOUGHT,     /* constraint; what its filters say that the array contains */
  SHAPE_SET,        /* list */
  SHAPE_UNION,      /* set, set, as for the next two */
  SHAPE_INTERSECTION,
  SHAPE_DIFFERENCE,
  SHAPE_ADDED, /* the map after, the map before, as for the rest */
  SHAPE_REMOVED,
  SHAPE_CHANGED,
  SHAPE_UNCHANGED,
  SHAPE_AFFECTED
} Shape;

struct Symbol {
  Term failed;
  Term value;
  Types types;      /* that the term may have, even where the symbol is an error */
  unsigned origins; /* of Origin */
  Shape shape;
  const Symbol *const *parts;
  size_t count;
  Term condition;
  Term truths[2];            /* where it is false, and true, if it was made from those */
  const RuleValue *constant; /* or NULL */
};

const Symbol *symbol_error(Encoder *encoder);
const Symbol *symbol_constant(Encoder *encoder, const RuleValue *value);
const Symbol *symbol_null(Encoder *encoder);
const Symbol *symbol_string(Encoder *encoder, const char *text);
const Symbol *symbol_int(Encoder *encoder, int64_t integer);
const Symbol *symbol_bool(Encoder *encoder, Term formula);
/* True where `yes` holds, false where `no` does, and an error elsewhere. They never both hold. */
const Symbol *symbol_three_valued(Encoder *encoder, Term yes, Term no);
/* An int, a timestamp or a duration from an integer, a string from a name, and so on. */
const Symbol *symbol_boxed(Encoder *encoder, RuleType type, Term content);
/* Tells the solver that `value` has one of `types`. */
const Symbol *symbol_opaque(Encoder *encoder, Term value, Types types, unsigned origins);
/* An item or a field of `parent`. */
const Symbol *symbol_child(Encoder *encoder, const Symbol *parent, Term value);
const Symbol *symbol_shaped(Encoder *encoder, Shape shape, const Symbol *const *parts,
                            size_t count);
#define SHAPED(encoder, shape, ...)                                                                \
  symbol_shaped(encoder, shape, RIFFLE_ARRAY_OF(const Symbol *, __VA_ARGS__))
const Symbol *symbol_path(Encoder *encoder, Term steps);

const Symbol *symbol_choose(Encoder *encoder, Term condition, const Symbol *then,
                            const Symbol *otherwise);
/* The symbol where `condition` holds, and an error elsewhere. */
const Symbol *symbol_provided(Encoder *encoder, Term condition, const Symbol *symbol);
/* The symbol where it has one of `types`, and an error elsewhere. */
const Symbol *symbol_require(Encoder *encoder, const Symbol *symbol, Types types);

/* Whether the term has one of `types`. */
Term symbol_is(Encoder *encoder, const Symbol *symbol, Types types);
/* Whether the symbol is this boolean, and no error. */
Term symbol_is_truth(Encoder *encoder, const Symbol *symbol, bool truth);
Term symbol_content(Encoder *encoder, const Symbol *symbol, RuleType type);

/* The type of the value in the latest model. */
RuleType symbol_model_type(Encoder *encoder, const Symbol *symbol);

#endif
