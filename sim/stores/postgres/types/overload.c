#include "sim/stores/postgres/types/overload.h"

#include "sim/stores/postgres/types/builtin.h"
#include "sim/stores/postgres/types/cast.h"

#include <string.h>

enum { MAX_DECLARED = 8, MAX_WORD_BYTES = 32 };

/* In the order of PSEUDO_TYPES. */
typedef enum Form {
  FORM_ANY,
  FORM_SCALAR,
  FORM_T,
  FORM_T_ARRAY,
  FORM_ARRAY,
  FORM_ELEMENT,
  FORM_ENUM,
  FORM_RECORD,
  FORM_RANGE,
  FORM_SUBTYPE,
  FORM_CONCRETE
} Form;

static const char *const PSEUDO_TYPES[] = {"any",     "scalar", "T",      "T[]",   "array",
                                           "element", "enum",   "record", "range", "subtype"};

typedef struct Declared {
  Form form;
  const PgType *type; /* of a concrete one */
} Declared;

typedef struct Candidate {
  const PgRoutine *routine;
  Declared declared[MAX_DECLARED];
  size_t count;
} Candidate;

typedef struct Choice {
  riffle_pool *pool;
  const PgType *types[FORMULA_MAX_ARGS];
  size_t count;
  GArray *candidates;
  size_t position; /* the argument that a score looks at */
} Choice;

/* How well a candidate does on one rule. */
typedef int Score(const Choice *choice, const Candidate *candidate);

static Declared read_declared(riffle_pool *pool, const char *text, size_t length) {
  char word[MAX_WORD_BYTES];
  g_strlcpy(word, text, length + 1);
  for (Form form = 0; form < FORM_CONCRETE; form++)
    if (strcmp(word, PSEUDO_TYPES[form]) == 0) return (Declared){form, NULL};
  char *brackets = strchr(word, '[');
  if (brackets) *brackets = '\0';
  const PgType *type = pgtype_find(word);
  return (Declared){FORM_CONCRETE, brackets ? pgtype_array(pool, type) : type};
}

static void consider(Choice *choice, const PgRoutine *routine) {
  Candidate candidate = {.routine = routine};
  const char *at = routine->parameters;
  while (*at && *at != '.') {
    size_t length = strcspn(at, " .");
    candidate.declared[candidate.count++] = read_declared(choice->pool, at, length);
    at = skip_spaces(at + length);
  }
  if (*at ? choice->count >= candidate.count : choice->count == candidate.count)
    g_array_append_val(choice->candidates, candidate);
}

static Declared declared_at(const Candidate *candidate, size_t index) {
  return candidate->declared[MIN(index, candidate->count - 1)];
}

/* Narrows T by one argument; false if they cannot agree. */
static bool bind(Form form, const PgType *type, const PgType **bound) {
  PgKind needed = form == FORM_ENUM     ? PG_ENUM
                  : form == FORM_RECORD ? PG_RECORD
                  : form == FORM_RANGE  ? PG_RANGE
                                        : PG_ARRAY;
  if (form != FORM_T && form != FORM_ELEMENT && type->kind != needed) return false;
  if (form == FORM_T_ARRAY || form == FORM_ARRAY) type = type->element;
  if (form >= FORM_ARRAY && (*bound)->kind != PG_UNKNOWN) return *bound == type;
  const PgType *common = cast_common_type(*bound, type);
  if (!common || !cast_exists(*bound, common, CAST_IMPLICIT)) return false;
  *bound = common;
  return cast_exists(type, common, CAST_IMPLICIT);
}

/* T, which may be unknown, or NULL if the candidate cannot take the arguments. */
static const PgType *match(const Choice *choice, const Candidate *candidate) {
  const PgType *bound = pgtype(PG_UNKNOWN);
  const PgType *subtype = NULL;
  bool makes_array = false;
  for (size_t i = 0; i < choice->count; i++) {
    Declared declared = declared_at(candidate, i);
    const PgType *type = choice->types[i];
    makes_array |= declared.form == FORM_T_ARRAY;
    if (type->kind == PG_UNKNOWN || declared.form == FORM_ANY) continue;
    if (declared.form == FORM_SUBTYPE) {
      subtype = type;
      continue;
    }
    bool fits = declared.form == FORM_CONCRETE ? cast_exists(type, declared.type, CAST_IMPLICIT)
                : declared.form == FORM_SCALAR ? type->kind != PG_ARRAY
                                               : bind(declared.form, type, &bound);
    if (!fits) return NULL;
  }
  if (subtype && bound->subtype && subtype != bound->subtype) return NULL;
  return makes_array && bound->kind == PG_ARRAY ? NULL : bound;
}

static int is_viable(const Choice *choice, const Candidate *candidate) {
  return match(choice, candidate) != NULL;
}

static int exact_matches(const Choice *choice, const Candidate *candidate) {
  int matches = 0;
  for (size_t i = 0; i < choice->count; i++)
    matches += declared_at(candidate, i).type == choice->types[i];
  return matches;
}

/* An operator first tries an unknown operand as the type of the other. */
static int mirrors_known_operand(const Choice *choice, const Candidate *candidate) {
  const PgType *known = choice->types[choice->types[0]->kind == PG_UNKNOWN];
  return declared_at(candidate, 0).type == known && declared_at(candidate, 1).type == known;
}

static bool is_preferred(const PgType *type) {
  return type && type->kind != PG_ARRAY && type->kind == cast_category(type);
}

static int preferred_matches(const Choice *choice, const Candidate *candidate) {
  int matches = 0;
  for (size_t i = 0; i < choice->count; i++) {
    const PgType *type = declared_at(candidate, i).type;
    matches += type == choice->types[i] ||
               (is_preferred(type) && type->kind == cast_category(choice->types[i]));
  }
  return matches;
}

static Candidate *candidate_at(const Choice *choice, size_t index) {
  return &g_array_index(choice->candidates, Candidate, index);
}

/* Keeps the candidates with the highest score, and returns it. */
static int keep_best(Choice *choice, Score *score) {
  int best = 0;
  guint kept = 0;
  for (guint i = 0; i < choice->candidates->len; i++) {
    int points = score(choice, candidate_at(choice, i));
    if (points < best) continue;
    if (points > best) kept = 0;
    best = points;
    *candidate_at(choice, kept++) = *candidate_at(choice, i);
  }
  g_array_set_size(choice->candidates, kept);
  return best;
}

static PgKind category_at(const Choice *choice, const Candidate *candidate) {
  const PgType *type = declared_at(candidate, choice->position).type;
  return type ? cast_category(type) : PG_UNKNOWN;
}

static int suits_unknown(const Choice *choice, const Candidate *candidate) {
  return 2 * (category_at(choice, candidate) == PG_TEXT) +
         is_preferred(declared_at(candidate, choice->position).type);
}

/* An unknown argument leans to a string, or to the one category that all candidates take there. */
static bool has_leaning(const Choice *choice) {
  bool agreed = true;
  for (size_t i = 0; i < choice->candidates->len; i++) {
    PgKind category = category_at(choice, candidate_at(choice, i));
    if (category == PG_TEXT) return true;
    agreed &= category == category_at(choice, candidate_at(choice, 0));
  }
  return agreed;
}

static void choose_for_unknowns(Choice *choice) {
  bool leans = true;
  const PgType *known = NULL;
  bool one_known = true;
  for (choice->position = 0; choice->position < choice->count; choice->position++) {
    const PgType *type = choice->types[choice->position];
    if (type->kind == PG_UNKNOWN) {
      leans &= has_leaning(choice);
    } else {
      one_known &= !known || known == type;
      known = type;
    }
  }
  for (choice->position = 0; leans && choice->position < choice->count; choice->position++)
    if (choice->types[choice->position]->kind == PG_UNKNOWN) keep_best(choice, suits_unknown);
  if (!known || !one_known) return;
  Choice assumed = *choice;
  for (size_t i = 0; i < choice->count; i++) assumed.types[i] = known;
  keep_best(&assumed, is_viable);
}

static const PgType *instantiate(riffle_pool *pool, Declared declared, const PgType *bound) {
  if (declared.form == FORM_CONCRETE) return declared.type;
  if (bound->kind == PG_UNKNOWN) {
    if (declared.form >= FORM_ARRAY) return NULL;
    bound = pgtype(PG_TEXT);
  }
  if (declared.form == FORM_SUBTYPE) return bound->subtype;
  return declared.form == FORM_T_ARRAY || declared.form == FORM_ARRAY ? pgtype_array(pool, bound)
                                                                      : bound;
}

static void read_result(riffle_pool *pool, const PgType *bound, Overload *overload) {
  const char *at = overload->routine->result;
  const riffle_value *names[MAX_DECLARED];
  const PgType *fields[MAX_DECLARED];
  size_t count = 0;
  for (const char *colon = strchr(at, ':'); colon; colon = strchr(at, ':')) {
    size_t length = strcspn(colon + 1, " ");
    names[count] = riffle_text(pool, RIFFLE_STRING, at, (size_t)(colon - at));
    fields[count++] = read_declared(pool, colon + 1, length).type;
    at = skip_spaces(colon + 1 + length);
  }
  overload->column = count == 1 ? names[0]->text : NULL;
  overload->result = count == 0   ? instantiate(pool, read_declared(pool, at, strlen(at)), bound)
                     : count == 1 ? fields[0]
                                  : pgtype_record(pool, riffle_list(pool, names, count), fields);
}

static OverloadVerdict describe(const Choice *choice, Overload *overload) {
  const Candidate *candidate = candidate_at(choice, 0);
  const PgType *bound = match(choice, candidate);
  overload->routine = candidate->routine;
  for (size_t i = 0; i < choice->count; i++) {
    Declared declared = declared_at(candidate, i);
    overload->parameters[i] = declared.form <= FORM_SCALAR
                                  ? choice->types[i]
                                  : instantiate(choice->pool, declared, bound);
    if (!overload->parameters[i]) return OVERLOAD_UNDETERMINED;
  }
  read_result(choice->pool, bound, overload);
  return OVERLOAD_FOUND;
}

OverloadVerdict overload_resolve(riffle_pool *pool, const PgRoutine *extra, const char *name,
                                 const PgType *const *types, size_t count, Overload *overload) {
  const PgRoutine *const tables[] = {extra,
                                     AGGREGATE_ROUTINES,
                                     ARRAY_ROUTINES,
                                     BYTES_ROUTINES,
                                     FORMAT_ROUTINES,
                                     JSON_BUILD_ROUTINES,
                                     JSON_EDIT_ROUTINES,
                                     JSON_READ_ROUTINES,
                                     MATH_ROUTINES,
                                     PATTERN_ROUTINES,
                                     TEXT_ROUTINES,
                                     TIME_ROUTINES,
                                     TIME_FIELD_ROUTINES,
                                     BIT_ROUTINES,
                                     NETWORK_ROUTINES,
                                     RANGE_ROUTINES};
  g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));
  Choice choice = {.pool = pool, .count = count, .candidates = candidates};
  for (size_t i = 0; i < count; i++) choice.types[i] = pgtype_base(pool, types[i]);
  bool named = false;
  for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
    for (const PgRoutine *routine = tables[i]; routine->name; routine++) {
      if (*routine->name != *name || strcmp(routine->name, name) != 0) continue;
      named = true;
      consider(&choice, routine);
    }
  if (!keep_best(&choice, is_viable)) return named ? OVERLOAD_NO_MATCH : OVERLOAD_NO_SUCH_NAME;
  if (!g_ascii_isalpha(*name) && count == 2 &&
      (types[0]->kind == PG_UNKNOWN || types[1]->kind == PG_UNKNOWN))
    keep_best(&choice, mirrors_known_operand);
  keep_best(&choice, exact_matches);
  keep_best(&choice, preferred_matches);
  if (candidates->len > 1) choose_for_unknowns(&choice);
  return candidates->len > 1 ? OVERLOAD_AMBIGUOUS : describe(&choice, overload);
}
