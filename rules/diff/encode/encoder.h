/*
 * The state of one question to the solver: is there a request that one file allows and the other
 * denies?
 *
 * Soundness rests on one rule. Every fact given to the solver is true of every real request, when
 * `size`, `has`, `matches` and the rest are read as what they are named after. Then "no model"
 * means "no request", however few facts were given. More facts only make a model likelier to be a
 * real request, so the costly ones wait: encoding leaves a note, and when a model turns out not to
 * be real, the notes tell which facts it breaks.
 */
#ifndef RULES_DIFF_ENCODE_ENCODER_H
#define RULES_DIFF_ENCODE_ENCODER_H

#include "rules/diff/digest.h"
#include "rules/diff/logic/solver.h"
#include "rules/diff/strings/automaton.h"
#include "rules/syntax/ruleset.h"

typedef struct Symbol Symbol;

typedef enum NoteKind {
  /* kind              term                  a             b           also */
  NOTE_INPUT,     /* -                     a free value */
  NOTE_ENTRY,     /* `a` has the key `b`   an opaque map key */
  NOTE_ITEM,      /* `a` holds `b`         opaque list   item        position */
  NOTE_SUBSET,    /* all of `a` is in `b`  collection    collection */
  NOTE_SHAPELESS, /* -                     a shape that has been put as facts */
  NOTE_IDENTICAL, /* `a` is `b`            value         value */
  NOTE_ALIKE,     /* likewise, if 1 is 1.0 value         value */
  NOTE_TWIN,      /* `a` holds only its like list        value */
  NOTE_SPOILT,    /* NaN is somewhere in   a list or a map */
  NOTE_SIZE,      /* its size              value */
  NOTE_MATCH,     /* `a` matches `b`       string        a constant pattern */
  NOTE_VARIABLE,  /* an unknown part of a pattern */
  NOTE_RANK,      /* its place in order    string */
  NOTE_JOIN,      /* `a` + `b`             string        string */
  NOTE_APPENDED,  /* the steps of a path                              position: its last steps */
  NOTE_PIECE,     /* -                     string        part of `a` position */
  NOTE_SPLIT,     /* -                     string        its pieces  operands */
  NOTE_COMPARED,  /* -                     maybe a piece what `==` compares it with */
  NOTE_ROUNDING,  /* the nearest double                              position: the exact real */
  NOTE_YEAR,      /* a year of the calendar */
  NOTE_OPAQUE,    /* -                     result                    position: OpaqueCall.applies */
  NOTE_IMPLIED,   /* filters imply it      constraint    value       position: the FilterOp */
  NOTE_SLICE,     /* it is in range        list          part of `a` position */
  NOTE_LITERAL,   /* -                     a string that the rules spell out */
  NOTE_LOOKUP,  /* it names a document   path                      position: its fields are read */
  NOTE_WRITTEN, /* the batch writes it   path */
  NOTE_PERMITTED, /* a NOTE_WRITTEN whose write is known to be allowed */
  NOTE_TEST,      /* it is true            a test                    expr */
  NOTE_KIND_COUNT
} NoteKind;

typedef struct Note {
  Term term;
  const Symbol *a, *b;
  Term position;
  const Expr *expr; /* of a NOTE_OPAQUE too, with its operands */
  const Symbol *const *operands;
  const Ruleset *file; /* of `expr` */
} Note;

typedef struct Encoder {
  Logic *logic;
  Solver *solver;
  riffle_pool *pool;
  Arena *arena;                      /* the pool's */
  GPtrArray *notes[NOTE_KIND_COUNT]; /* of Note; they may grow while they are walked */
  GHashTable *noted;
  GPtrArray *constants;        /* the Symbols of constant strings, bytes and points */
  GHashTable *constant_by_key; /* by its content as a pooled value, and by its name */
  GHashTable *automata;        /* by their pooled pattern */
  const Ruleset *file;         /* being encoded */
  size_t operations;           /* how many have been encoded */
  /* These four are set before anything is encoded. */
  unsigned traits; /* of the conditions to encode */
  bool signed_out;
  bool plain_numbers;     /* numbers in the data that compare as equal are taken to be identical */
  const Symbol *database; /* (default) at first */
} Encoder;

/* Functions are inlined, so a small file can be a huge formula. Past this, there is no answer. */
enum { ENCODER_MAX_OPERATIONS = 60000, ENCODER_BYTES_PER_OPERATION = 256 };

Encoder *encoder_new(Logic *logic, SolverLimits limits);
void encoder_free(Encoder *encoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Encoder, encoder_free)

/* False if the same was noted before. */
bool encoder_note(Encoder *encoder, NoteKind kind, Note note);

/* The note at `index`, or NULL past the last. */
const Note *encoder_note_at(const Encoder *encoder, NoteKind kind, size_t index);
#define EACH_NOTE(note, encoder, kind)                                                             \
  for (size_t note##_index = 0; ((note) = encoder_note_at(encoder, kind, note##_index));           \
       note##_index++)

/* The constant that a name stands for, or NULL. */
const Symbol *encoder_constant_named(const Encoder *encoder, Term name);

/* automaton_compile, once for each pattern. */
const Automaton *encoder_automaton(Encoder *encoder, const char *pattern, size_t length);

/* Gives the solver the fact that `premise` implies `conclusion`. */
void encoder_imply(Encoder *encoder, Term premise, Term conclusion);

/* The evaluator's result for an operator, or for a method or function by its name. May be NULL. */
const RuleValue *encoder_evaluate(Encoder *encoder, ExprKind kind, const char *name,
                                  const RuleValue *const *operands, size_t count);
#define EVALUATE(encoder, kind, name, ...)                                                         \
  encoder_evaluate(encoder, kind, name, RIFFLE_ARRAY_OF(const RuleValue *, __VA_ARGS__))

#endif
