#include "rules/diff/encode/callers.h"

#include "rules/diff/encode/collections.h"
#include "rules/diff/encode/paths.h"
#include "rules/diff/encode/strings.h"
#include "sim/base/timestamp.h"

#include <string.h>

enum { FOLLOWED_SEGMENTS = 9 };

static const struct {
  const char *name;
  Types types;
} CLAIMS[] = {{"sub", TYPE(STRING)},
              {"user_id", TYPE(STRING)},
              {"email", TYPE(STRING)},
              {"email_verified", TYPE(BOOL)},
              {"phone_number", TYPE(STRING)},
              {"name", TYPE(STRING)},
              {"picture", TYPE(STRING)},
              {"firebase", TYPE(MAP)},
              {"provider_id", TYPE(STRING)},
              {"iss", TYPE(STRING)},
              {"aud", TYPE(STRING)},
              {"auth_time", TYPE(INT)},
              {"iat", TYPE(INT)},
              {"exp", TYPE(INT)}};

/* The first stands for any domain that the rules do not name. */
static const char *const OWN_ADDRESSES[] = {
    "alice@elsewhere.example", "alice@gmail.com",  "alice@outlook.com", "alice@hotmail.com",
    "alice@yahoo.com",         "alice@icloud.com", "alice@proton.me",   NULL};

bool caller_can_verify(const char *email) {
  return g_strv_contains(OWN_ADDRESSES, email);
}

Types caller_claim_types(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(CLAIMS); i++) {
    if (strcmp(CLAIMS[i].name, name) == 0) return CLAIMS[i].types;
  }
  return 0;
}

/* Tokens -------------------------------------------------------------------------------------- */

/* The value under a key of the map, and an error where it has none. */
static const Symbol *member_of(Encoder *encoder, const Symbol *map, const char *name) {
  const Symbol *key = symbol_string(encoder, name);
  return symbol_provided(encoder, map_has(encoder, map, key), map_value(encoder, map, key));
}

static Term is_text(Encoder *encoder, const Symbol *symbol, const char *text) {
  Logic *z = encoder->logic;
  return ALL(z, term_not(z, symbol->failed),
             term_equal(z, symbol->value, symbol_string(encoder, text)->value));
}

/* The claim, if anything has asked for it; else NULL. */
static const Symbol *asked_claim(Encoder *encoder, const Caller *caller, const char *name) {
  const Note *entry = NULL;
  EACH_NOTE(entry, encoder, NOTE_ENTRY) {
    if (entry->a->value == caller->token->value && entry->b->constant &&
        entry->b->types == TYPE(STRING) && strcmp(entry->b->constant->text, name) == 0)
      return member_of(encoder, caller->token, name);
  }
  return NULL;
}

/* A fact for a caller with no custom claims, and a preference for any other. */
static void expect(Encoder *encoder, bool standard, Term formula) {
  if (standard)
    solver_assume(encoder->solver, formula);
  else
    solver_prefer(encoder->solver, PRIORITY_REPLAYABLE, formula);
}

static void restrict_claim(Encoder *encoder, const Note *entry, bool standard) {
  Logic *z = encoder->logic;
  const Symbol *value = map_value(encoder, entry->a, entry->b);
  Term known = term_false(z);
  for (size_t i = 0; i < G_N_ELEMENTS(CLAIMS); i++) {
    if (entry->b->constant &&
        g_strcmp0(entry->b->types == TYPE(STRING) ? entry->b->constant->text : NULL,
                  CLAIMS[i].name) != 0)
      continue;
    Term named = term_equal(z, entry->b->value, symbol_string(encoder, CLAIMS[i].name)->value);
    known = ANY(z, known, named);
    expect(encoder, standard,
           term_implies(z, ALL(z, entry->term, named), symbol_is(encoder, value, CLAIMS[i].types)));
  }
  if (standard) encoder_imply(encoder, entry->term, known);
}

/* Returns whether the caller is anonymous. */
static Term restrict_provider(Encoder *encoder, const Symbol *firebase, bool standard) {
  static const char *const PROVIDERS[] = {"password", "anonymous", "google.com", "phone"};
  Logic *z = encoder->logic;
  const Symbol *provider = member_of(encoder, firebase, "sign_in_provider");
  expect(encoder, standard,
         ALL(z, term_not(z, ANY(z, firebase->failed, provider->failed)),
             symbol_is(encoder, provider, TYPE(STRING))));
  /* Belonging to a tenant is a privilege, like a custom claim. */
  if (standard) solver_assume(encoder->solver, member_of(encoder, firebase, "tenant")->failed);
  Term usual = term_false(z);
  for (size_t i = 0; i < G_N_ELEMENTS(PROVIDERS); i++) {
    usual = ANY(z, usual, is_text(encoder, provider, PROVIDERS[i]));
    solver_prefer(encoder->solver, PRIORITY_READABLE, usual);
  }
  return is_text(encoder, provider, "anonymous");
}

static void restrict_token(Encoder *encoder, const Caller *caller, CallerRank privilege) {
  Logic *z = encoder->logic;
  bool standard = privilege < PRIVILEGE_CLAIMS;
  for (size_t i = 0, count = encoder->notes[NOTE_ENTRY]->len; i < count; i++) {
    const Note *entry = encoder_note_at(encoder, NOTE_ENTRY, i);
    if (entry->a->value == caller->token->value) restrict_claim(encoder, entry, standard);
  }
  const Symbol *firebase = asked_claim(encoder, caller, "firebase");
  Term anonymous = firebase ? restrict_provider(encoder, firebase, standard) : term_false(z);
  const Symbol *email = asked_claim(encoder, caller, "email");
  const Symbol *verified = asked_claim(encoder, caller, "email_verified");
  if (verified) expect(encoder, false, term_equal(z, anonymous, verified->failed));
  if (!email) return;
  solver_prefer(encoder->solver, PRIORITY_READABLE,
                ANY(z, anonymous, is_text(encoder, email, OWN_ADDRESSES[0])));
  expect(encoder, false, term_equal(z, anonymous, email->failed));
  expect(encoder, false,
         ANY(z, email->failed, string_matches_text(encoder, email, "[a-z]+@[a-z.-]+\\.[a-z]+")));
  if (!verified || privilege != PRIVILEGE_STRANGER) return;
  Term own = term_false(z);
  for (const char *const *address = OWN_ADDRESSES; *address; address++)
    own = ANY(z, own, is_text(encoder, email, *address));
  encoder_imply(encoder, symbol_is_truth(encoder, verified, true), own);
}

/* Mentions ------------------------------------------------------------------------------------ */

static Term mentions(Encoder *encoder, Term value) {
  return APPLY(encoder->logic, "mentions the caller", SORT_BOOL, value);
}

static void pass_up(Encoder *encoder, Term condition, Term part, Term whole) {
  encoder_imply(encoder, ALL(encoder->logic, condition, mentions(encoder, part)),
                mentions(encoder, whole));
}

/* Whether a segment from the index `first` on does. */
static Term path_mentions(Encoder *encoder, Term path, guint first) {
  Logic *z = encoder->logic;
  g_autoptr(GPtrArray) segments = g_ptr_array_new();
  Term rest = path_known_segments(encoder, path, segments);
  Term any = term_tag(z, rest) == TAG_PATH_END ? term_false(z)
                                               : mentions(encoder, term_box(z, RULE_PATH, rest));
  for (guint i = first; i < segments->len; i++) {
    const Symbol *segment = segments->pdata[i];
    if (!segment->constant) any = ANY(z, any, mentions(encoder, segment->value));
  }
  return any;
}

/* Whether a replace() leaves a name recognisable, as one that only changes punctuation does. */
static bool keeps_names(Encoder *encoder, const Note *replace) {
  const RuleValue *pattern = replace->operands[1]->constant;
  const RuleValue *substitute = replace->operands[2]->constant;
  if (!pattern || !substitute) return false;
  const RuleValue *sample = symbol_string(encoder, OWN_ADDRESSES[0])->constant;
  const RuleValue *left = EVALUATE(encoder, EXPR_METHOD, "replace", sample, pattern, substitute);
  return left && left->type == RULE_STRING &&
         g_pattern_match_simple("*alice*elsewhere*", left->text);
}

static void pass_through_operation(Encoder *encoder, const Note *note) {
  Logic *z = encoder->logic;
  const Expr *expr = note->expr;
  Term done = ALL(z, note->position, term_not(z, note->a->failed));
  if (expr->kind == EXPR_METHOD && strcmp(expr->name, "matches") == 0) {
    if (string_pattern_needs_parts(encoder, note->operands[1]))
      pass_up(encoder, ALL(z, done, symbol_is_truth(encoder, note->a, true)),
              note->operands[1]->value, note->operands[0]->value);
    return;
  }
  if (!(note->a->types & (TYPE(STRING) | TYPE(BYTES) | TYPE(LIST) | TYPE(PATH)))) return;
  bool replaces = expr->kind == EXPR_METHOD && strcmp(expr->name, "replace") == 0;
  bool splits = expr->kind == EXPR_METHOD && strcmp(expr->name, "split") == 0;
  Term any = term_false(z);
  for (size_t i = 0; i < expr->count; i++) {
    const Symbol *operand = note->operands[i];
    bool is_pattern = i == 1 && (replaces || splits);
    if (operand && !operand->constant && !is_pattern)
      any = ANY(z, any, mentions(encoder, without_shape(encoder, operand)->value));
  }
  Term result = mentions(encoder, note->a->value);
  bool cuts = expr->kind == EXPR_SLICE || expr->kind == EXPR_INDEX ||
              (replaces && !keeps_names(encoder, note));
  encoder_imply(encoder, done, cuts ? term_implies(z, result, any) : term_equal(z, result, any));
}

static void pass_through_parts(Encoder *encoder) {
  Logic *z = encoder->logic;
  const Note *note = NULL;
  EACH_NOTE(note, encoder, NOTE_OPAQUE) pass_through_operation(encoder, note);
  EACH_NOTE(note, encoder, NOTE_ENTRY) {
    if (!note->b->constant) pass_up(encoder, note->term, note->b->value, note->a->value);
    pass_up(encoder, note->term, APPLY(z, "field", SORT_VALUE, note->a->value, note->b->value),
            note->a->value);
  }
  EACH_NOTE(note, encoder, NOTE_ITEM) pass_up(encoder, note->term, note->b->value, note->a->value);
  EACH_NOTE(note, encoder, NOTE_IMPLIED)
  pass_up(encoder, note->term, note->b->value, note->a->value);
  EACH_NOTE(note, encoder, NOTE_SLICE) pass_up(encoder, note->term, note->b->value, note->a->value);
  EACH_NOTE(note, encoder, NOTE_APPENDED) {
    encoder_imply(encoder, path_mentions(encoder, note->position, 0),
                  path_mentions(encoder, note->term, 0));
  }
  EACH_NOTE(note, encoder, NOTE_JOIN) {
    pass_up(encoder, term_true(z), note->a->value, note->term);
    pass_up(encoder, term_true(z), note->b->value, note->term);
  }
}

static void pass_through_references(Encoder *encoder) {
  Logic *z = encoder->logic;
  const Note *input = NULL;
  EACH_NOTE(input, encoder, NOTE_INPUT) {
    Term is_path = symbol_is(encoder, input->a, TYPE(PATH));
    if (!solver_has_model(encoder->solver) || !solver_holds(encoder->solver, is_path)) continue;
    Term path = symbol_content(encoder, input->a, RULE_PATH);
    for (int i = 0; i < FOLLOWED_SEGMENTS; i++, path = term_path_rest(z, path))
      pass_up(encoder, ALL(z, is_path, term_has_tag(z, TAG_PATH_STEP, path)),
              term_box(z, RULE_STRING, term_unbox(z, TAG_PATH_STEP, path)), input->a->value);
  }
}

static void define_mentions(Encoder *encoder, const Caller *caller) {
  static const char *const NAMES[] = {"email", "phone_number"};
  Logic *z = encoder->logic;
  solver_assume(encoder->solver, mentions(encoder, caller->uid->value));
  /* A very short uid would turn up inside other words. */
  solver_prefer(encoder->solver, PRIORITY_REPLAYABLE,
                term_equal(z, size_of(encoder, caller->uid), term_int(z, strlen("alice"))));
  for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
    const Symbol *claim = asked_claim(encoder, caller, NAMES[i]);
    if (claim)
      solver_assume(encoder->solver, ANY(z, claim->failed, mentions(encoder, claim->value)));
  }
  const Note *literal = NULL;
  EACH_NOTE(literal, encoder, NOTE_LITERAL)
  solver_assume(encoder->solver, term_not(z, mentions(encoder, literal->a->value)));
  pass_through_parts(encoder);
  pass_through_references(encoder);
}

static void keep_out_of_document(Encoder *encoder, Term path) {
  Logic *z = encoder->logic;
  const Symbol *fields = document_fields(encoder, path, MOMENT_BEFORE);
  encoder_imply(encoder, document_exists(encoder, path, MOMENT_BEFORE),
                term_not(z, ANY(z, path_mentions(encoder, path, RULE_DOCUMENTS_ROOT_SEGMENTS),
                                mentions(encoder, fields->value))));
}

/* A filter stands for the documents that it selects. */
static void keep_out_of_request(Encoder *encoder, const Request *request) {
  Logic *z = encoder->logic;
  for (size_t i = RULE_DOCUMENTS_ROOT_SEGMENTS; i < request->route.length; i++) {
    const Symbol *segment = request->route.segments[i];
    if (segment && !segment->constant)
      solver_assume(encoder->solver, term_not(z, mentions(encoder, segment->value)));
  }
  if (request->path)
    keep_out_of_document(encoder, request->path);
  else
    solver_assume(encoder->solver, term_not(z, mentions(encoder, request->query.fields->value)));
}

void callers_restrict(Encoder *encoder, const Request *request, Demand demand,
                      const Request *apart) {
  Logic *z = encoder->logic;
  const Caller *caller = &request->caller;
  if (demand.existing && request->path)
    solver_assume(encoder->solver, document_exists(encoder, request->path, MOMENT_BEFORE));
  if (demand.upcoming) {
    Term start = term_int(z, (Nanoseconds)TIMESTAMP_SCENARIO_START * (RULE_SECOND / RIFFLE_SECOND));
    solver_assume(encoder->solver,
                  term_at_most(z, start, symbol_content(encoder, caller->time, RULE_TIMESTAMP)));
  }
  if (demand.privilege == PRIVILEGE_SIGNED_OUT) return;
  restrict_token(encoder, caller, demand.privilege);
  if (demand.privilege == PRIVILEGE_STRANGER || apart) {
    solver_assume(encoder->solver, caller->signed_in);
    define_mentions(encoder, caller);
    keep_out_of_request(encoder, apart ? apart : request);
  }
  if (demand.privilege != PRIVILEGE_STRANGER) return;
  const Note *lookup = NULL;
  EACH_NOTE(lookup, encoder, NOTE_LOOKUP)
  keep_out_of_document(encoder, symbol_content(encoder, lookup->a, RULE_PATH));
}
