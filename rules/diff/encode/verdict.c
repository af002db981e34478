#include "rules/diff/encode/verdict.h"

#include "rules/diff/edits.h"
#include "rules/diff/encode/operations.h"
#include "rules/diff/encode/paths.h"
#include "rules/eval/evaluate.h"

enum { MAX_LOCALS = RULES_MAX_PARAMETERS + RULES_MAX_LETS };

typedef struct Charge {
  Term reached;
  size_t cost;
} Charge;

typedef struct Walk {
  Encoder *encoder;
  const Request *request;
  const Symbol *wildcards[RULES_MAX_WILDCARDS];
  Term reached;
  GArray *charges;
  size_t most_cost;
  GArray *fetches;
  int lookup_limit;
  Setting setting;
  Term *steps; /* by place in the way: that expression is reached and true */
  Term takes_way;
  Term *grants;
  Term granted; /* by an allow so far */
} Walk;

typedef const Symbol *const *Locals;

static const Symbol *encode(Walk *walk, const Expr *expr, Locals locals);

static void spend(Walk *walk, Term condition, size_t cost) {
  Charge charge = {ALL(walk->encoder->logic, walk->reached, condition), cost};
  Charge *last = &g_array_index(walk->charges, Charge, walk->charges->len - 1);
  if (last->reached == charge.reached)
    last->cost += cost;
  else
    g_array_append_val(walk->charges, charge);
  walk->most_cost += cost;
}

static Term within_expression_limit(Walk *walk) {
  Logic *z = walk->encoder->logic;
  if (walk->most_cost <= RULES_MAX_EXPRESSIONS) return term_true(z);
  Term *costs = ARENA_NEW(walk->encoder->arena, Term, walk->charges->len);
  for (guint i = 0; i < walk->charges->len; i++) {
    Charge charge = g_array_index(walk->charges, Charge, i);
    costs[i] = term_if(z, charge.reached, term_int(z, (Nanoseconds)charge.cost), term_int(z, 0));
  }
  return term_at_most(z, term_sum(z, costs, walk->charges->len),
                      term_int(z, RULES_MAX_EXPRESSIONS));
}

/* Encodes an operand that is evaluated only under `condition`. */
static const Symbol *encode_when(Walk *walk, Term condition, const Expr *expr, Locals locals) {
  Logic *z = walk->encoder->logic;
  if (condition == term_false(z)) return symbol_error(walk->encoder);
  Term outer = walk->reached;
  walk->reached = ALL(z, outer, condition);
  const Symbol *result = encode(walk, expr, locals);
  walk->reached = outer;
  return result;
}

static const Symbol *encode_logic(Walk *walk, const Expr *expr, Locals locals) {
  Encoder *encoder = walk->encoder;
  Logic *z = encoder->logic;
  bool decisive = expr->kind == EXPR_OR;
  const Symbol *left = encode(walk, expr->operands[0], locals);
  Term settled = symbol_is_truth(encoder, left, decisive);
  if (settled != term_true(z)) spend(walk, term_not(z, settled), 1);
  const Symbol *right = encode_when(walk, term_not(z, settled), expr->operands[1], locals);
  Term decided = ANY(z, settled, symbol_is_truth(encoder, right, decisive));
  Term undecided =
      ALL(z, symbol_is_truth(encoder, left, !decisive), symbol_is_truth(encoder, right, !decisive));
  return decisive ? symbol_three_valued(encoder, decided, undecided)
                  : symbol_three_valued(encoder, undecided, decided);
}

static const Symbol *encode_choice(Walk *walk, const Expr *expr, Locals locals) {
  Encoder *encoder = walk->encoder;
  Logic *z = encoder->logic;
  const Symbol *condition = encode(walk, expr->operands[0], locals);
  Term yes = symbol_is_truth(encoder, condition, true);
  Term no = symbol_is_truth(encoder, condition, false);
  spend(walk, term_true(z), 1);
  spend(walk, no, 2);
  const Symbol *then = encode_when(walk, yes, expr->operands[1], locals);
  const Symbol *otherwise = encode_when(walk, no, expr->operands[2], locals);
  return symbol_provided(encoder, ANY(z, yes, no), symbol_choose(encoder, yes, then, otherwise));
}

static const Symbol *encode_call(Walk *walk, const Expr *call, Locals arguments) {
  const Function *function = call->function;
  if (call->count != function->parameter_count) return symbol_error(walk->encoder);
  const Symbol *locals[MAX_LOCALS];
  for (size_t i = 0; i < function->local_count; i++) {
    const Expr *let = function->locals[i].value;
    if (let) spend(walk, term_true(walk->encoder->logic), 1);
    locals[i] = let ? encode(walk, let, locals) : arguments[i];
  }
  return encode(walk, function->result, locals);
}

/* Lookups ------------------------------------------------------------------------------------- */

/* Records a lookup that is made under `made`. Returns whether the limit lets it through. */
static Term count_fetch(Walk *walk, Term path, bool reads_fields, Term made, Term exists) {
  Encoder *encoder = walk->encoder;
  Logic *z = encoder->logic;
  int limit = walk->lookup_limit;
  guint count = walk->fetches->len;
  g_autofree Term *ones = g_new(Term, count);
  Term is_new = made;
  for (guint i = 0; i < count; i++) {
    const Fetch *earlier = &g_array_index(walk->fetches, Fetch, i);
    ones[i] = term_if(z, earlier->counts, term_int(z, 1), term_int(z, 0));
    if (earlier->reads_fields >= reads_fields)
      is_new = ALL(z, is_new,
                   term_not(z, ALL(z, earlier->remembered, term_equal(z, earlier->path, path))));
  }
  encoder->operations += count;
  Term allowed =
      (int)count < limit
          ? term_true(z)
          : term_implies(z, is_new, term_less(z, term_sum(z, ones, count), term_int(z, limit)));
  if (walk->setting.budget == BUDGET_SPENT)
    allowed = term_implies(
        z, is_new, APPLY(z, reads_fields ? "room to read" : "room to ask", SORT_BOOL, path));
  Fetch fetch = {path, reads_fields, ALL(z, is_new, allowed), ALL(z, made, allowed)};
  /* Reading a document that is missing counts each time. */
  if (reads_fields) fetch.remembered = ALL(z, fetch.remembered, exists);
  g_array_append_val(walk->fetches, fetch);
  return allowed;
}

/* A missing document reads as null where `gives_null`, and as an error elsewhere. */
static const Symbol *document_at(Encoder *encoder, Term path, Moment moment, bool reads_fields,
                                 Term gives_null) {
  Term exists = document_exists(encoder, path, moment);
  if (!reads_fields) return symbol_bool(encoder, exists);
  return symbol_choose(encoder, exists, document_resource(encoder, path, moment),
                       symbol_provided(encoder, gives_null, symbol_null(encoder)));
}

static const Symbol *encode_lookup(Walk *walk, const char *name, const Symbol *argument,
                                   Term given) {
  Encoder *encoder = walk->encoder;
  Logic *z = encoder->logic;
  given = ALL(z, given, term_not(z, argument->failed), symbol_is(encoder, argument, TYPE(PATH)));
  if (given == term_false(z) || ++encoder->operations > ENCODER_MAX_OPERATIONS)
    return symbol_error(encoder);
  if (argument->shape == SHAPE_CHOICE) {
    Term condition = argument->condition;
    const Symbol *then = encode_lookup(walk, name, argument->parts[0], ALL(z, given, condition));
    const Symbol *otherwise =
        encode_lookup(walk, name, argument->parts[1], ALL(z, given, term_not(z, condition)));
    return symbol_choose(encoder, condition, then, otherwise);
  }
  Term path = symbol_content(encoder, argument, RULE_PATH);
  Term named = path_names_document(encoder, path);
  bool reads_fields = lookup_reads_fields(name);
  const Request *request = walk->request;
  Term own = request->path ? term_equal(z, path, request->path) : term_false(z);
  Term written =
      g_str_has_suffix(name, "After") ? request_writes(encoder, request, path) : term_false(z);
  Term gives_null = g_str_equal(name, "value") ? own : ANY(z, own, missing_is_null(encoder));
  const Symbol *result = document_at(encoder, path, MOMENT_BEFORE, reads_fields, gives_null);
  Term exists = document_exists(encoder, path, MOMENT_BEFORE);
  Term changed = walk->setting.changed ? term_equal(z, path, walk->setting.changed) : term_false(z);
  if (changed != term_false(z)) {
    Term same = walk->setting.changed;
    result =
        symbol_choose(encoder, changed,
                      document_at(encoder, same, MOMENT_AFTER, reads_fields, gives_null), result);
    exists = term_if(z, changed, document_exists(encoder, same, MOMENT_AFTER), exists);
  }
  if (written != term_false(z))
    result =
        symbol_choose(encoder, written,
                      document_at(encoder, path, MOMENT_AFTER, reads_fields, term_true(z)), result);
  Term valid = ALL(z, given, named);
  Term made = ALL(z, walk->reached, valid, term_not(z, own), term_not(z, written));
  encoder_note(encoder, NOTE_LOOKUP,
               (Note){.term = named,
                      .a = symbol_path(encoder, path),
                      .position = reads_fields ? made : term_false(z)});
  return symbol_provided(
      encoder, ALL(z, valid, count_fetch(walk, path, reads_fields, made, exists)), result);
}

/* Expressions and allows ---------------------------------------------------------------------- */

static const Symbol *encode_strict(Walk *walk, const Expr *expr, Locals locals) {
  Encoder *encoder = walk->encoder;
  Logic *z = encoder->logic;
  const Symbol **operands = ARENA_NEW(encoder->arena, const Symbol *, expr->count);
  for (size_t i = 0; i < expr->count; i++) {
    if (expr->operands[i])
      operands[i] = encode(walk, expr->operands[i], locals);
    else
      spend(walk, term_true(z), 1);
  }
  if (expr->kind == EXPR_IS) spend(walk, term_true(z), 1);
  if (expr->kind == EXPR_CALL) return encode_call(walk, expr, operands);
  const Symbol *result = !lookup_is_called(expr) ? operate(encoder, expr, operands)
                         : expr->count == 1
                             ? encode_lookup(walk, expr->name, operands[0], term_true(z))
                             : symbol_error(encoder);
  if (expr->kind == EXPR_LITERAL && result->types == TYPE(STRING))
    encoder_note(encoder, NOTE_LITERAL, (Note){.a = result});
  if (result->types == TYPE(BOOL) && !result->constant)
    encoder_note(encoder, NOTE_TEST,
                 (Note){.term = symbol_is_truth(encoder, result, true),
                        .a = result,
                        .expr = expr,
                        .file = encoder->file});
  return result;
}

static const Symbol *encode_node(Walk *walk, const Expr *expr, Locals locals) {
  if (++walk->encoder->operations > ENCODER_MAX_OPERATIONS) return symbol_error(walk->encoder);
  spend(walk, term_true(walk->encoder->logic), 1);
  switch (expr->kind) {
  case EXPR_REQUEST: return walk->request->request;
  case EXPR_RESOURCE: return walk->request->resource;
  case EXPR_LOCAL: return locals[expr->slot];
  case EXPR_WILDCARD: return walk->wildcards[expr->slot];
  case EXPR_UNKNOWN: return symbol_error(walk->encoder);
  case EXPR_AND:
  case EXPR_OR: return encode_logic(walk, expr, locals);
  case EXPR_CONDITIONAL: return encode_choice(walk, expr, locals);
  default: return encode_strict(walk, expr, locals);
  }
}

static const Symbol *encode(Walk *walk, const Expr *expr, Locals locals) {
  Logic *z = walk->encoder->logic;
  const Symbol *result = encode_node(walk, expr, locals);
  const Way *way = walk->setting.way;
  for (size_t i = 0; way && i < way->length; i++) {
    if (way->steps[i] == expr)
      walk->steps[i] = ANY(z, walk->steps[i],
                           ALL(z, walk->reached, symbol_is_truth(walk->encoder, result, true)));
  }
  return result;
}

/* In the evaluator's order: a match's own allows, then the matches inside it. */
static void encode_match(Walk *walk, const Match *match) {
  static const Symbol *const NO_LOCALS[1];
  Encoder *encoder = walk->encoder;
  Logic *z = encoder->logic;
  for (size_t i = 0; i < match->allow_count; i++) {
    const Allow *allow = match->allows[i];
    if (!(allow->methods & 1U << walk->request->method)) continue;
    Term matches =
        route_match(encoder, &walk->request->route, match, encoder->file->version, walk->wildcards);
    if (matches == term_false(z)) break;
    walk->reached = ALL(z, matches, term_not(z, walk->granted));
    if (!allow->condition) spend(walk, term_true(z), 1);
    Term holds = allow->condition
                     ? symbol_is_truth(encoder, encode(walk, allow->condition, NO_LOCALS), true)
                     : term_true(z);
    walk->grants[allow->id] = ALL(z, matches, holds);
    if (walk->setting.way && walk->setting.way->allow == allow)
      walk->takes_way = ALL(z, walk->reached, holds);
    walk->granted = ANY(z, walk->granted, walk->grants[allow->id]);
  }
  for (size_t i = 0; i < match->match_count; i++) encode_match(walk, match->matches[i]);
}

Verdict verdict_of(Encoder *encoder, const Request *request, const Ruleset *file, Setting setting) {
  Logic *z = encoder->logic;
  g_autoptr(GArray) charges = g_array_new(false, false, sizeof(Charge));
  g_autoptr(GArray) fetches = g_array_new(false, false, sizeof(Fetch));

  g_array_append_vals(charges, &(Charge){term_true(z), 0}, 1);
  Walk walk = {encoder,
               request,
               .charges = charges,
               .fetches = fetches,
               .lookup_limit = setting.budget != BUDGET_OWN || request->method == METHOD_LIST
                                   ? RULES_MAX_LOOKUPS_PER_REQUEST
                                   : RULES_MAX_LOOKUPS,
               .grants = ARENA_NEW(encoder->arena, Term, file->allow_count),
               .setting = setting,
               .takes_way = term_bool(z, !setting.way),
               .granted = term_false(z)};
  size_t steps = setting.way ? setting.way->length : 0;
  walk.steps = ARENA_NEW(encoder->arena, Term, steps);
  for (size_t i = 0; i < steps; i++) walk.steps[i] = term_false(z);
  for (size_t i = 0; i < file->allow_count; i++) walk.grants[i] = term_false(z);
  encoder->file = file;
  encode_match(&walk, file->root);
  return (Verdict){
      ALL(z, walk.granted, within_expression_limit(&walk)), walk.grants,
      ALL(z, walk.takes_way, term_all(z, walk.steps, steps)),
      fetches->len ? arena_copy(encoder->arena, fetches->data, fetches->len * sizeof(Fetch)) : NULL,
      fetches->len};
}

Term verdict_by_any(Encoder *encoder, const Verdict *verdict, const GPtrArray *grants) {
  Term any = term_false(encoder->logic);
  for (guint i = 0; i < grants->len; i++)
    any = ANY(encoder->logic, any, verdict->grants[((const Grant *)grants->pdata[i])->allow->id]);
  return any;
}

void verdict_refine_batch(Encoder *encoder, const Request *request, const Ruleset *file) {
  Logic *z = encoder->logic;
  unsigned traits = encoder->traits;
  for (size_t i = 0, count = encoder->notes[NOTE_WRITTEN]->len; i < count; i++) {
    const Note *written = encoder_note_at(encoder, NOTE_WRITTEN, i);
    Term path = symbol_content(encoder, written->a, RULE_PATH);
    Term beside = ALL(z, written->term, path_names_document(encoder, path),
                      term_not(z, term_equal(z, path, request->path)));
    g_autoptr(GPtrArray) segments = g_ptr_array_new();
    if (!solver_holds(encoder->solver, beside) ||
        term_tag(z, path_known_segments(encoder, path, segments)) != TAG_PATH_END ||
        !encoder_note(encoder, NOTE_PERMITTED, *written))
      continue;
    Route route = {VIEW_DOCUMENT,
                   arena_copy(encoder->arena, segments->pdata, segments->len * sizeof(Symbol *)),
                   .length = segments->len};
    /* The allows of that write may read what those of the request do not. */
    encoder->traits |= TRAIT_MASK;
    for (Method method = METHOD_CREATE; method <= METHOD_DELETE; method++) {
      Request write = request_of(encoder, route, method);
      encoder_imply(encoder, write.possible,
                    verdict_of(encoder, &write, file, (Setting){.budget = BUDGET_HELPED}).allowed);
    }
    encoder->traits = traits;
  }
}
