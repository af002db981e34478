#include "rules/diff/logic/term.h"

#include <float.h>
#include <gmp.h>
#include <math.h>
#include <string.h>

enum { NO_CONTENT = -1, WIDE_DIGITS = 36 };

static const struct {
  const char *name;
  int content;
} CONSTRUCTORS[TAG_COUNT] = {[RULE_NULL] = {"null", NO_CONTENT},
                             [RULE_BOOL] = {"bool", SORT_BOOL},
                             [RULE_INT] = {"int", SORT_INT},
                             [RULE_FLOAT] = {"float", SORT_REAL},
                             [RULE_STRING] = {"string", SORT_NAME},
                             [RULE_BYTES] = {"bytes", SORT_NAME},
                             [RULE_TIMESTAMP] = {"timestamp", SORT_INT},
                             [RULE_DURATION] = {"duration", SORT_INT},
                             [RULE_LATLNG] = {"latlng", SORT_NAME},
                             [RULE_VECTOR] = {"vector", SORT_NAME},
                             [RULE_PATH] = {"path", SORT_PATH},
                             [RULE_LIST] = {"list", SORT_NAME},
                             [RULE_SET] = {"set", SORT_NAME},
                             [RULE_MAP] = {"map", SORT_NAME},
                             [RULE_MAP_DIFF] = {"diff", SORT_NAME},
                             [RULE_CONSTRAINT] = {"constraint", SORT_NAME},
                             [RULE_PLACEHOLDER] = {"open path", SORT_NAME},
                             [TAG_NAN] = {"nan", NO_CONTENT},
                             [TAG_MINUS_ZERO] = {"minus_zero", NO_CONTENT},
                             [TAG_PATH_END] = {"end", NO_CONTENT},
                             [TAG_PATH_STEP] = {"step", SORT_NAME}};

typedef struct Constructor {
  Z3_func_decl make;
  Z3_func_decl test;
  Z3_func_decl fields[2];
} Constructor;

struct Logic {
  Z3_context z3;
  Z3_sort sorts[SORT_VALUE + 1];
  Constructor constructors[TAG_COUNT];
  Term truths[2];
  GHashTable *constant_names;
};

static void declare_datatype(Logic *logic, Sort sort, const char *name, Tag first, Tag end) {
  Z3_context z3 = logic->z3;
  Z3_constructor constructors[TAG_COUNT];
  unsigned arities[TAG_COUNT];
  for (Tag tag = first; tag < end; tag++) {
    g_autofree char *test = g_strconcat("is_", CONSTRUCTORS[tag].name, NULL);
    g_autofree char *field = g_strconcat("of_", CONSTRUCTORS[tag].name, NULL);
    int content = CONSTRUCTORS[tag].content;
    arities[tag] = tag == TAG_PATH_STEP ? 2 : content != NO_CONTENT;
    /* A NULL sort is the datatype itself. */
    constructors[tag] = Z3_mk_constructor(
        z3, Z3_mk_string_symbol(z3, CONSTRUCTORS[tag].name), Z3_mk_string_symbol(z3, test),
        arities[tag],
        (Z3_symbol[]){Z3_mk_string_symbol(z3, field), Z3_mk_string_symbol(z3, "rest")},
        (Z3_sort[]){arities[tag] ? logic->sorts[content] : NULL, NULL}, (unsigned[]){0, 0});
  }
  logic->sorts[sort] = Z3_mk_datatype(z3, Z3_mk_string_symbol(z3, name), (unsigned)(end - first),
                                      constructors + first);
  for (Tag tag = first; tag < end; tag++) {
    Constructor *made = &logic->constructors[tag];
    Z3_query_constructor(z3, constructors[tag], arities[tag], &made->make, &made->test,
                         made->fields);
    Z3_del_constructor(z3, constructors[tag]);
  }
}

/* Left to itself Z3 would exit with 1, which is a verdict. */
static void end_on_misuse(Z3_context z3, Z3_error_code code) {
  g_error("Z3: %s", Z3_get_error_msg(z3, code));
}

Logic *logic_new(void) {
  Logic *logic = g_new0(Logic, 1);
  Z3_config config = Z3_mk_config();
  Z3_context z3 = logic->z3 = Z3_mk_context(config);
  Z3_del_config(config);
  Z3_set_error_handler(z3, end_on_misuse);
  logic->sorts[SORT_BOOL] = Z3_mk_bool_sort(z3);
  logic->sorts[SORT_INT] = Z3_mk_int_sort(z3);
  logic->sorts[SORT_REAL] = Z3_mk_real_sort(z3);
  logic->sorts[SORT_NAME] = Z3_mk_uninterpreted_sort(z3, Z3_mk_string_symbol(z3, "Name"));
  declare_datatype(logic, SORT_PATH, "Path", TAG_PATH_END, TAG_COUNT);
  declare_datatype(logic, SORT_VALUE, "Value", RULE_NULL, TAG_PATH_END);
  logic->truths[false] = Z3_mk_false(z3);
  logic->truths[true] = Z3_mk_true(z3);
  logic->constant_names = g_hash_table_new(NULL, NULL);
  return logic;
}

void logic_free(Logic *logic) {
  g_hash_table_unref(logic->constant_names);
  Z3_del_context(logic->z3);
  g_free(logic);
}

Z3_context logic_context(const Logic *logic) {
  return logic->z3;
}

unsigned term_id(const Logic *logic, Term term) {
  return Z3_get_ast_id(logic->z3, term);
}

static Z3_func_decl head_of(const Logic *logic, Term term) {
  return Z3_get_app_decl(logic->z3, Z3_to_app(logic->z3, term));
}

static Term argument_of(const Logic *logic, Term term, unsigned index) {
  return Z3_get_app_arg(logic->z3, Z3_to_app(logic->z3, term), index);
}

static Z3_decl_kind kind_of(const Logic *logic, Term term) {
  return Z3_get_decl_kind(logic->z3, head_of(logic, term));
}

/* Formulas ------------------------------------------------------------------------------------ */

Term term_true(const Logic *logic) {
  return logic->truths[true];
}

Term term_false(const Logic *logic) {
  return logic->truths[false];
}

Term term_bool(const Logic *logic, bool truth) {
  return logic->truths[truth];
}

static bool is_truth(const Logic *logic, Term term) {
  return term == term_true(logic) || term == term_false(logic);
}

Term term_not(Logic *logic, Term formula) {
  if (is_truth(logic, formula)) return term_bool(logic, formula == term_false(logic));
  if (kind_of(logic, formula) == Z3_OP_NOT) return argument_of(logic, formula, 0);
  return Z3_mk_not(logic->z3, formula);
}

/* A conjunction if `neutral` is true, and a disjunction if it is false. */
static Term connect(Logic *logic, bool neutral, const Term *formulas, size_t count) {
  g_autofree Term *kept = g_new(Term, count + 1);
  unsigned length = 0;
  for (size_t i = 0; i < count; i++) {
    if (formulas[i] == term_bool(logic, !neutral)) return formulas[i];
    if (formulas[i] != term_bool(logic, neutral) && (!length || kept[length - 1] != formulas[i]))
      kept[length++] = formulas[i];
  }
  if (length <= 1) return length ? kept[0] : term_bool(logic, neutral);
  return (neutral ? Z3_mk_and : Z3_mk_or)(logic->z3, length, kept);
}

Term term_all(Logic *logic, const Term *formulas, size_t count) {
  return connect(logic, true, formulas, count);
}

Term term_any(Logic *logic, const Term *formulas, size_t count) {
  return connect(logic, false, formulas, count);
}

Term term_implies(Logic *logic, Term premise, Term conclusion) {
  if (premise == conclusion) return term_true(logic);
  return ANY(logic, term_not(logic, premise), conclusion);
}

Term term_if(Logic *logic, Term condition, Term then, Term otherwise) {
  if (condition == term_true(logic) || then == otherwise) return then;
  if (condition == term_false(logic)) return otherwise;
  if (then == term_true(logic)) return ANY(logic, condition, otherwise);
  if (otherwise == term_false(logic)) return ALL(logic, condition, then);
  if (then == term_false(logic)) return ALL(logic, term_not(logic, condition), otherwise);
  if (otherwise == term_true(logic)) return term_implies(logic, condition, then);
  return Z3_mk_ite(logic->z3, condition, then, otherwise);
}

static bool is_literal(const Logic *logic, Term term) {
  return kind_of(logic, term) == Z3_OP_ANUM || g_hash_table_contains(logic->constant_names, term);
}

Term term_equal(Logic *logic, Term a, Term b) {
  if (a == b) return term_true(logic);
  if (is_truth(logic, a)) return term_if(logic, b, a, term_not(logic, a));
  if (is_truth(logic, b)) return term_equal(logic, b, a);
  if (is_literal(logic, a) && is_literal(logic, b)) return term_false(logic);
  Tag tag = term_tag(logic, a);
  Tag other = term_tag(logic, b);
  if (tag == TAG_COUNT || other == TAG_COUNT)
    return term_id(logic, a) < term_id(logic, b) ? Z3_mk_eq(logic->z3, a, b)
                                                 : Z3_mk_eq(logic->z3, b, a);
  if (tag != other) return term_false(logic);
  Term first = term_equal(logic, argument_of(logic, a, 0), argument_of(logic, b, 0));
  if (tag != TAG_PATH_STEP) return first;
  return ALL(logic, first, term_equal(logic, argument_of(logic, a, 1), argument_of(logic, b, 1)));
}

Term term_apply(Logic *logic, const char *name, Sort result, const Term *arguments, size_t count) {
  Z3_context z3 = logic->z3;
  g_autofree Z3_sort *domain = g_new(Z3_sort, count + 1);
  for (size_t i = 0; i < count; i++) domain[i] = Z3_get_sort(z3, arguments[i]);
  Z3_func_decl function = Z3_mk_func_decl(z3, Z3_mk_string_symbol(z3, name), (unsigned)count,
                                          domain, logic->sorts[result]);
  return Z3_mk_app(z3, function, (unsigned)count, arguments);
}

Term term_variable(Logic *logic, const char *name, Sort sort) {
  return term_apply(logic, name, sort, NULL, 0);
}

static bool uses_only(const Logic *logic, Term term, const char *const *variables,
                      GHashTable *seen) {
  if (!g_hash_table_add(seen, term) || is_literal(logic, term)) return true;
  unsigned count = Z3_get_app_num_args(logic->z3, Z3_to_app(logic->z3, term));
  if (count == 0 && kind_of(logic, term) == Z3_OP_UNINTERPRETED)
    return g_strv_contains(
        variables,
        Z3_get_symbol_string(logic->z3, Z3_get_decl_name(logic->z3, head_of(logic, term))));
  for (unsigned i = 0; i < count; i++) {
    if (!uses_only(logic, argument_of(logic, term, i), variables, seen)) return false;
  }
  return true;
}

bool term_uses_only(const Logic *logic, Term term, const char *const *variables) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  return uses_only(logic, term, variables, seen);
}

Term term_constant_name(Logic *logic, uint32_t number) {
  Term name =
      Z3_mk_const(logic->z3, Z3_mk_int_symbol(logic->z3, (int)number), logic->sorts[SORT_NAME]);
  g_hash_table_add(logic->constant_names, name);
  return name;
}

/* Numbers ------------------------------------------------------------------------------------- */

Term term_int(Logic *logic, Nanoseconds integer) {
  if (integer >= INT64_MIN && integer <= INT64_MAX)
    return Z3_mk_int64(logic->z3, (int64_t)integer, logic->sorts[SORT_INT]);
  const int64_t base = INT64_C(1000000000000000000);
  char text[2 * WIDE_DIGITS];
  g_snprintf(text, sizeof text, "%" G_GINT64_FORMAT "%018" G_GINT64_FORMAT,
             (int64_t)(integer / base), ABS((int64_t)(integer % base)));
  return Z3_mk_numeral(logic->z3, text, logic->sorts[SORT_INT]);
}

static void set_exactly(mpq_t exact, double number) {
  mpq_set_d(exact, isinf(number) ? copysign(1, number) : number);
  if (isinf(number)) mpq_mul_2exp(exact, exact, DBL_MAX_EXP);
}

Term term_real(Logic *logic, double number) {
  mpq_t exact;
  mpq_init(exact);
  set_exactly(exact, number);
  g_autofree char *text = mpq_get_str(NULL, 10, exact);
  mpq_clear(exact);
  return Z3_mk_numeral(logic->z3, text, logic->sorts[SORT_REAL]);
}

Nanoseconds numeral_to_integer(const Logic *logic, Term numeral) {
  const char *text = Z3_get_numeral_string(logic->z3, numeral);
  bool negative = *text == '-';
  Nanoseconds magnitude = 0;
  for (int i = negative; i < WIDE_DIGITS && text[i]; i++)
    magnitude = magnitude * 10 + (text[i] - '0');
  return negative ? -magnitude : magnitude;
}

double numeral_to_double(const Logic *logic, Term numeral) {
  mpq_t exact;
  mpq_t middle;
  mpq_t beyond;
  mpq_inits(exact, middle, beyond, NULL);
  mpq_set_str(exact, Z3_get_numeral_string(logic->z3, numeral), 10);
  double sign = mpq_sgn(exact);
  mpq_abs(exact, exact);
  /* GMP truncates, so the nearest double is this one or the next. A tie goes to the even one. */
  double below = fmin(mpq_get_d(exact), DBL_MAX);
  double above = nextafter(below, INFINITY);
  set_exactly(middle, below);
  set_exactly(beyond, above);
  mpq_add(middle, middle, beyond);
  mpq_div_2exp(middle, middle, 1);
  int side = mpq_cmp(exact, middle);
  mpq_clears(exact, middle, beyond, NULL);
  uint64_t bits = 0;
  memcpy(&bits, &below, sizeof bits);
  return sign * (side > 0 || (side == 0 && bits % 2) ? above : below);
}

/* Works `term` out if its operands `a` and `b` are numerals. */
static Term folded(Logic *logic, Term term, Term a, Term b) {
  bool known = kind_of(logic, a) == Z3_OP_ANUM && kind_of(logic, b) == Z3_OP_ANUM;
  return known ? Z3_simplify(logic->z3, term) : term;
}

Term term_at_most(Logic *logic, Term a, Term b) {
  return folded(logic, Z3_mk_le(logic->z3, a, b), a, b);
}

Term term_less(Logic *logic, Term a, Term b) {
  return term_not(logic, term_at_most(logic, b, a));
}

Term term_within(Logic *logic, Term integer, Nanoseconds least, Nanoseconds most) {
  return ALL(logic, term_at_most(logic, term_int(logic, least), integer),
             term_at_most(logic, integer, term_int(logic, most)));
}

Term term_add(Logic *logic, Term a, Term b) {
  return folded(logic, Z3_mk_add(logic->z3, 2, (Term[]){a, b}), a, b);
}

Term term_sum(Logic *logic, const Term *integers, size_t count) {
  return count ? Z3_mk_add(logic->z3, (unsigned)count, integers) : term_int(logic, 0);
}

Term term_subtract(Logic *logic, Term a, Term b) {
  return folded(logic, Z3_mk_sub(logic->z3, 2, (Term[]){a, b}), a, b);
}

Term term_negate(Logic *logic, Term number) {
  return folded(logic, Z3_mk_unary_minus(logic->z3, number), number, number);
}

Term term_multiply(Logic *logic, Term a, Term b) {
  return folded(logic, Z3_mk_mul(logic->z3, 2, (Term[]){a, b}), a, b);
}

Term term_divide(Logic *logic, Term dividend, Term divisor) {
  return folded(logic, Z3_mk_div(logic->z3, dividend, divisor), dividend, divisor);
}

Term term_to_real(Logic *logic, Term integer) {
  return folded(logic, Z3_mk_int2real(logic->z3, integer), integer, integer);
}

Term term_floor(Logic *logic, Term real) {
  return Z3_mk_real2int(logic->z3, real);
}

/* Values and paths ---------------------------------------------------------------------------- */

Tag term_tag(const Logic *logic, Term term) {
  Z3_func_decl head = head_of(logic, term);
  Tag tag = 0;
  while (tag < TAG_COUNT && logic->constructors[tag].make != head) tag++;
  return tag;
}

Term term_box(Logic *logic, Tag tag, Term content) {
  return Z3_mk_app(logic->z3, logic->constructors[tag].make, content != NULL, &content);
}

/* Z3's models give no value to a field of the wrong constructor, so it gets a fixed one here. */
static Term field_of(Logic *logic, Tag tag, size_t index, Term boxed) {
  Term absent = NULL;
  switch (index ? SORT_PATH : CONSTRUCTORS[tag].content) {
  case SORT_BOOL: absent = term_false(logic); break;
  case SORT_INT: absent = term_int(logic, 0); break;
  case SORT_REAL: absent = term_real(logic, 0); break;
  case SORT_PATH: absent = term_box(logic, TAG_PATH_END, NULL); break;
  default: absent = term_variable(logic, "no name", SORT_NAME);
  }
  return term_if(logic, term_has_tag(logic, tag, boxed),
                 Z3_mk_app(logic->z3, logic->constructors[tag].fields[index], 1, &boxed), absent);
}

Term term_unbox(Logic *logic, Tag tag, Term boxed) {
  if (term_tag(logic, boxed) == tag) return argument_of(logic, boxed, 0);
  return field_of(logic, tag, 0, boxed);
}

Term term_has_tag(Logic *logic, Tag tag, Term boxed) {
  Tag known = term_tag(logic, boxed);
  if (known != TAG_COUNT) return term_bool(logic, known == tag);
  return Z3_mk_app(logic->z3, logic->constructors[tag].test, 1, &boxed);
}

Term term_path_step(Logic *logic, Term name, Term rest) {
  return Z3_mk_app(logic->z3, logic->constructors[TAG_PATH_STEP].make, 2, (Term[]){name, rest});
}

Term term_path_rest(Logic *logic, Term path) {
  if (term_tag(logic, path) == TAG_PATH_STEP) return argument_of(logic, path, 1);
  return field_of(logic, TAG_PATH_STEP, 1, path);
}
