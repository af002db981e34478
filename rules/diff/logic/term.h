/*
 * Terms for Z3. Equal terms are one pointer, and last as long as their Logic. The builders fold
 * what is plain from their arguments, so that cases which cannot arise never reach the solver.
 *
 * A value of the rules language is a term of this datatype:
 *
 *   Value = null | bool(Bool) | int(Int) | float(Real) | nan | minus_zero
 *         | timestamp(Int) | duration(Int) | path(Path)
 *         | string(Name) | bytes(Name) | latlng(Name) | list(Name) | set(Name) | map(Name) | ...
 *   Path  = end | step(Name, Path)
 *
 * A name has no structure. It stands for one string, list or map, and all else that is known of
 * that value is said through functions such as size(value) and has(map, key).
 */
#ifndef RULES_DIFF_LOGIC_TERM_H
#define RULES_DIFF_LOGIC_TERM_H

#include "rules/eval/rule_value.h"

#include <z3.h>

typedef struct Logic Logic;
typedef Z3_ast Term;

typedef enum Sort { SORT_BOOL, SORT_INT, SORT_REAL, SORT_NAME, SORT_PATH, SORT_VALUE } Sort;

/* A constructor: a RuleType other than RULE_ERROR, or one of these. */
typedef int Tag;
enum { TAG_NAN = RULE_ERROR, TAG_MINUS_ZERO, TAG_PATH_END, TAG_PATH_STEP, TAG_COUNT };

Logic *logic_new(void);
void logic_free(Logic *logic);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Logic, logic_free)

Z3_context logic_context(const Logic *logic);

/* A number that is the same in every run, by which to order terms or name things after them. */
unsigned term_id(const Logic *logic, Term term);

/* Formulas ------------------------------------------------------------------------------------ */

Term term_true(const Logic *logic);
Term term_false(const Logic *logic);
Term term_bool(const Logic *logic, bool truth);
Term term_not(Logic *logic, Term formula);
Term term_all(Logic *logic, const Term *formulas, size_t count);
Term term_any(Logic *logic, const Term *formulas, size_t count);
#define ALL(logic, ...) term_all(logic, RIFFLE_ARRAY_OF(Term, __VA_ARGS__))
#define ANY(logic, ...) term_any(logic, RIFFLE_ARRAY_OF(Term, __VA_ARGS__))
Term term_implies(Logic *logic, Term premise, Term conclusion);
Term term_if(Logic *logic, Term condition, Term then, Term otherwise);
Term term_equal(Logic *logic, Term a, Term b);

/* Unknowns. One name and signature is one function. */
Term term_apply(Logic *logic, const char *name, Sort result, const Term *arguments, size_t count);
#define APPLY(logic, name, result, ...)                                                            \
  term_apply(logic, name, result, RIFFLE_ARRAY_OF(Term, __VA_ARGS__))
Term term_variable(Logic *logic, const char *name, Sort sort);

/* Whether the term has no variable but those named; the list ends with NULL. */
bool term_uses_only(const Logic *logic, Term term, const char *const *variables);
/* The name of a constant. Names made from different numbers are folded as different. */
Term term_constant_name(Logic *logic, uint32_t number);

/* Numbers. Both operands have one sort. ------------------------------------------------------- */

Term term_int(Logic *logic, Nanoseconds integer);
/* The exact value of a double. An infinity stands just beyond the largest, at 2^1024. */
Term term_real(Logic *logic, double number);
Term term_less(Logic *logic, Term a, Term b);
Term term_at_most(Logic *logic, Term a, Term b);
Term term_within(Logic *logic, Term integer, Nanoseconds least, Nanoseconds most);
Term term_add(Logic *logic, Term a, Term b);
Term term_sum(Logic *logic, const Term *integers, size_t count);
Term term_subtract(Logic *logic, Term a, Term b);
Term term_negate(Logic *logic, Term number);
/* One factor, and the divisor, must be a numeral. Integer division rounds down. */
Term term_multiply(Logic *logic, Term a, Term b);
Term term_divide(Logic *logic, Term dividend, Term divisor);
Term term_to_real(Logic *logic, Term integer);
Term term_floor(Logic *logic, Term real);

/* The value of a numeral. An integer out of range is clamped; a real goes to the nearest double. */
Nanoseconds numeral_to_integer(const Logic *logic, Term numeral);
double numeral_to_double(const Logic *logic, Term numeral);

/* Values and paths ---------------------------------------------------------------------------- */

/* `content` is NULL for a constructor that has none. */
Term term_box(Logic *logic, Tag tag, Term content);
/* The content of a value with that tag, or the first name of a path. Else 0, false or such. */
Term term_unbox(Logic *logic, Tag tag, Term boxed);
Term term_has_tag(Logic *logic, Tag tag, Term boxed);
/* The outermost constructor, or TAG_COUNT if the term does not start with one. */
Tag term_tag(const Logic *logic, Term term);

Term term_path_step(Logic *logic, Term name, Term rest);
Term term_path_rest(Logic *logic, Term path);

#endif
