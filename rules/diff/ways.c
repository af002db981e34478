#include "rules/diff/ways.h"

#include "sim/base/arena.h"

/* Past these, further alternatives get no witness of their own. */
enum { MAX_WAYS = 32, MAX_VISITS = 2000 };

typedef struct Listing {
  Arena *arena;
  Digester *digester;
  const Allow *allow;
  GPtrArray *steps; /* the alternatives and calls around the current expression */
  GArray *ways;
  size_t visits;
} Listing;

/* Where an expression stands. */
typedef struct Place {
  const Match *match;
  bool outermost;  /* nothing but `||` and calls is around it */
  unsigned traits; /* of the arguments that the calls around it pass */
} Place;

static bool list_ways(Listing *listing, const Expr *expr, Place place);

static void add_way(Listing *listing) {
  if (listing->ways->len == MAX_WAYS) return;
  const GPtrArray *steps = listing->steps;
  Way way = {listing->allow, NULL, steps->len};
  if (steps->len) way.steps = arena_copy(listing->arena, steps->pdata, steps->len * sizeof(Expr *));
  g_array_append_val(listing->ways, way);
}

/* Lists the ways through `expr`, which is one itself if it has no alternatives. */
static void list_alternative(Listing *listing, const Expr *expr, Place place) {
  g_ptr_array_add(listing->steps, (void *)expr);
  if (!list_ways(listing, expr, place)) add_way(listing);
  g_ptr_array_remove_index(listing->steps, listing->steps->len - 1);
}

static bool list_ways_of_call(Listing *listing, const Expr *call, Place place) {
  for (size_t i = 0; i < call->count; i++)
    place.traits |= digest_of_expr(listing->digester, place.match, call->operands[i]).traits;
  place.match = call->function->match;
  g_ptr_array_add(listing->steps, (void *)call);
  bool any = list_ways(listing, call->function->result, place);
  g_ptr_array_remove_index(listing->steps, listing->steps->len - 1);
  return any;
}

static bool only_validates(const Listing *listing, const Expr *expr, Place place) {
  unsigned traits = place.traits | digest_of_expr(listing->digester, place.match, expr).traits;
  return !place.outermost && traits & TRAIT_WRITTEN && !(traits & TRAIT_AUTH);
}

/* Returns false if the expression has no alternatives. */
static bool list_ways(Listing *listing, const Expr *expr, Place place) {
  if (++listing->visits > MAX_VISITS) return false;
  if (expr->kind == EXPR_CALL) return list_ways_of_call(listing, expr, place);
  if (expr->kind == EXPR_AND) {
    place.outermost = false;
    bool any = list_ways(listing, expr->operands[0], place);
    return list_ways(listing, expr->operands[1], place) || any;
  }
  if (expr->kind != EXPR_OR && expr->kind != EXPR_CONDITIONAL) return false;
  if (only_validates(listing, expr, place)) return false;
  list_alternative(listing, expr->operands[expr->count - 2], place);
  list_alternative(listing, expr->operands[expr->count - 1], place);
  return true;
}

static GArray *ways_new(Arena *arena, Question question) {
  g_autoptr(GPtrArray) steps = g_ptr_array_new();
  Listing listing = {arena, question.cell->digesters[question.granting], .steps = steps,
                     .ways = g_array_new(false, false, sizeof(Way))};
  const GPtrArray *grants = question.cell->own[question.granting];
  for (guint i = 0; i < grants->len; i++) {
    if (grant_is_refusal(grants->pdata[i])) continue;
    const Allow *allow = listing.allow = ((const Grant *)grants->pdata[i])->allow;
    Place place = {allow->match, .outermost = true};
    if (!allow->condition || !list_ways(&listing, allow->condition, place)) add_way(&listing);
  }
  return listing.ways;
}

/* Witnesses ----------------------------------------------------------------------------------- */

static json_t *ask_new(Worker *worker, Question question) {
  question.limits = worker_limits(worker);
  g_auto(DiffFinding) finding = question_ask(worker_logic(worker), question);
  return g_steal_pointer(&finding.witness);
}

/* A witness for the same way that is graver than `known`, or NULL. */
static json_t *graver_new(Worker *worker, Question question, const json_t *known) {
  g_autoptr(json_t) best = NULL;
  question.demand.existing = question.cell->method != METHOD_CREATE;
  if (question.demand.existing && !witness_meets_document(known)) {
    best = ask_new(worker, question);
    question.demand.existing = best != NULL;
  }
  CallerRank needed = witness_privilege(question_claim(question), best ? best : known);
  for (question.demand.privilege = 0; question.demand.privilege < needed;
       question.demand.privilege++) {
    json_t *witness = ask_new(worker, question);
    if (witness) return witness;
  }
  return g_steal_pointer(&best);
}

static void clear_finding(void *finding) {
  json_decref(((WayFinding *)finding)->witness);
}

/* One of those found so far that takes the question's way too, or NULL. */
static json_t *witness_on_way(const GArray *found, Question question) {
  for (guint i = 0; i < found->len; i++) {
    json_t *witness = g_array_index(found, WayFinding, i).witness;
    if (witness_confirm(question_claim(question), witness)) return witness;
  }
  return NULL;
}

static void follow_way(Worker *worker, Question question, json_t *first, GArray *found) {
  const Way *way = question.demand.way;
  json_t *shown = way ? witness_on_way(found, question) : NULL;
  g_autoptr(json_t) known = json_incref(shown);
  if (!known)
    known = witness_confirm(question_claim(question), first) ? json_incref(first)
                                                             : ask_new(worker, question);
  if (!known) return;
  json_t *graver = question.granting == SIDE_NEW ? graver_new(worker, question, known) : NULL;
  if (shown && !graver) return;
  WayFinding finding = {graver ? graver : g_steal_pointer(&known), NULL};
  if (way) finding.alternative = way->length ? way->steps[way->length - 1] : way->allow->condition;
  g_array_append_val(found, finding);
}

GArray *ways_find_new(Worker *worker, Question question, json_t *first) {
  GArray *found = g_array_new(false, false, sizeof(WayFinding));
  g_array_set_clear_func(found, clear_finding);
  g_autoptr(Arena) arena = arena_new();
  g_autoptr(GArray) ways = ways_new(arena, question);
  /* A verify shows no data, so it is worth a witness only where nothing else has one. */
  question.plain = !g_str_equal(json_text(witness_case(first), "op"), "verify");
  for (guint i = 0; ways->len > 1 && i < ways->len; i++) {
    question.demand.way = &g_array_index(ways, Way, i);
    follow_way(worker, question, first, found);
  }
  question.demand.way = NULL;
  if (found->len == 0 || ways->len == MAX_WAYS) follow_way(worker, question, first, found);
  return found;
}
