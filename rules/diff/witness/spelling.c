#include "rules/diff/witness/spelling.h"

#include "rules/diff/encode/collections.h"
#include "rules/diff/encode/strings.h"
#include "rules/diff/strings/language.h"

#include <string.h>

enum { MAX_TRIES = 40, ANY_LENGTH = -1, PLAIN_LENGTH = 3, MAX_BOUND_BYTES = 48 };

/* The terms that are one value in the model. */
typedef struct Word {
  const Symbol *constant;
  const Symbol *example; /* any of them that has a note */
  const Note *size;
  const Note *rank;
  const Note *join;
  GPtrArray *matches; /* of Note */
  const riffle_value *text;
} Word;

struct Spelling {
  Encoder *encoder;
  unsigned variant;
  GHashTable *by_value;
  GPtrArray *words;
  size_t progress;   /* of the solver, at the start */
  GHashTable *taken; /* text to its Word */
};

static void word_free(void *word) {
  g_ptr_array_unref(((Word *)word)->matches);
  g_free(word);
}

static Word *word_of(Spelling *spelling, Term term) {
  Term value = solver_value(spelling->encoder->solver, term);
  Word *word = g_hash_table_lookup(spelling->by_value, value);
  if (word) return word;
  word = g_new0(Word, 1);
  word->matches = g_ptr_array_new();
  g_hash_table_insert(spelling->by_value, value, word);
  g_ptr_array_add(spelling->words, word);
  return word;
}

static void settle(Spelling *spelling, Word *word, const riffle_value *text) {
  word->text = text;
  g_hash_table_insert(spelling->taken, (void *)text, word);
}

static void gather(Spelling *spelling, NoteKind kind) {
  Encoder *encoder = spelling->encoder;
  const Note *note = NULL;
  EACH_NOTE(note, encoder, kind) {
    if (symbol_model_type(encoder, note->a) != RULE_STRING) continue;
    Word *word = word_of(spelling, note->a->value);
    word->example = note->a;
    if (kind == NOTE_SIZE) word->size = note;
    if (kind == NOTE_RANK) word->rank = note;
    if (kind == NOTE_MATCH) g_ptr_array_add(word->matches, (void *)note);
  }
}

Spelling *spelling_new(Encoder *encoder, unsigned variant) {
  Spelling *spelling = g_new0(Spelling, 1);
  *spelling = (Spelling){encoder,
                         variant,
                         g_hash_table_new(NULL, NULL),
                         g_ptr_array_new_with_free_func(word_free),
                         solver_progress(encoder->solver),
                         g_hash_table_new(NULL, NULL)};
  for (guint i = 0; i < encoder->constants->len; i++) {
    const Symbol *symbol = encoder->constants->pdata[i];
    const RuleValue *constant = symbol->constant;
    Word *word = word_of(spelling, symbol->value);
    word->constant = symbol;
    if (constant->type == RULE_STRING)
      settle(spelling, word,
             riffle_text(encoder->pool, RIFFLE_STRING, constant->text, constant->length));
  }
  gather(spelling, NOTE_SIZE);
  gather(spelling, NOTE_RANK);
  gather(spelling, NOTE_MATCH);
  const Note *join = NULL;
  EACH_NOTE(join, encoder, NOTE_JOIN) {
    Word *whole = word_of(spelling, join->term);
    bool proper =
        whole != word_of(spelling, join->a->value) && whole != word_of(spelling, join->b->value);
    if (proper && !whole->join) whole->join = join;
  }
  return spelling;
}

void spelling_free(Spelling *spelling) {
  g_hash_table_unref(spelling->by_value);
  g_hash_table_unref(spelling->taken);
  g_ptr_array_unref(spelling->words);
  g_free(spelling);
}

const Symbol *spelling_constant(Spelling *spelling, Term term) {
  return word_of(spelling, term)->constant;
}

/* What the model asks of a word --------------------------------------------------------------- */

static int64_t wanted_length(Spelling *spelling, const Word *word) {
  if (!word->size) return ANY_LENGTH;
  Encoder *encoder = spelling->encoder;
  Nanoseconds length =
      numeral_to_integer(encoder->logic, solver_value(encoder->solver, word->size->term));
  return (int64_t)CLAMP(length, 0, INT32_MAX);
}

static const RuleValue *as_rule(Spelling *spelling, const riffle_value *text) {
  return rule_from_stored(spelling->encoder->arena, text);
}

static bool is_true(const RuleValue *result) {
  return result && rule_is_true(result);
}

static bool has_form(Spelling *spelling, const Word *word, const riffle_value *text) {
  Encoder *encoder = spelling->encoder;
  const RuleValue *string = as_rule(spelling, text);
  if (word->size &&
      EVALUATE(encoder, EXPR_METHOD, "size", string)->integer != wanted_length(spelling, word))
    return false;
  for (guint i = 0; i < word->matches->len; i++) {
    const Note *match = word->matches->pdata[i];
    if (is_true(EVALUATE(encoder, EXPR_METHOD, "matches", string, match->b->constant)) !=
        solver_holds(encoder->solver, match->term))
      return false;
  }
  return true;
}

static bool ranks_below(Spelling *spelling, const Word *a, const Word *b) {
  Encoder *encoder = spelling->encoder;
  return solver_holds(encoder->solver, term_less(encoder->logic, a->rank->term, b->rank->term));
}

static bool sorts_below(Spelling *spelling, const riffle_value *a, const riffle_value *b) {
  return is_true(
      EVALUATE(spelling->encoder, EXPR_LESS, NULL, as_rule(spelling, a), as_rule(spelling, b)));
}

/* A word already spelled that `text` would stand on the wrong side of, or NULL. */
static const Word *out_of_order(Spelling *spelling, const Word *word, const riffle_value *text) {
  for (guint i = 0; word->rank && i < spelling->words->len; i++) {
    const Word *other = spelling->words->pdata[i];
    if (other == word || !other->rank || !other->text) continue;
    if (sorts_below(spelling, text, other->text) ? ranks_below(spelling, other, word)
                                                 : ranks_below(spelling, word, other))
      return other;
  }
  return NULL;
}

/* Sampling ------------------------------------------------------------------------------------ */

typedef struct Demands {
  GArray *requirements;
  GPtrArray *reasons; /* for each of those, the Term that asks for it */
  Term premise;       /* true where the requirements hold; NULL once one of them is only a guess */
} Demands;

static void demand(Spelling *spelling, Demands *demands, const char *pattern, size_t length,
                   bool matches, Term premise) {
  Requirement requirement = {encoder_automaton(spelling->encoder, pattern, length), matches};
  if (!requirement.automaton) return;
  g_array_append_val(demands->requirements, requirement);
  g_ptr_array_add(demands->reasons, premise);
  bool certain = demands->premise && premise;
  demands->premise = certain ? ALL(spelling->encoder->logic, demands->premise, premise) : NULL;
}

static void demand_other_than(Spelling *spelling, Demands *demands, const Word *word,
                              const riffle_value *text) {
  Encoder *encoder = spelling->encoder;
  g_autoptr(GString) pattern = g_string_new(NULL);
  pattern_append_literal(pattern, text->text, text->length);
  Term same = term_equal(encoder->logic, word->example->value,
                         symbol_constant(encoder, as_rule(spelling, text))->value);
  demand(spelling, demands, pattern->str, pattern->len, false, term_not(encoder->logic, same));
}

/* Goes by code point and by the start of the bound alone, so it is a guess. */
static void demand_beyond(Spelling *spelling, Demands *demands, const riffle_value *bound,
                          bool above) {
  g_autoptr(GString) pattern = g_string_new("(?s)");
  const char *end = bound->text + MIN(bound->length, MAX_BOUND_BYTES);
  const char *at = bound->text;
  for (; at < end; at = g_utf8_next_char(at)) {
    pattern_append_literal(pattern, bound->text, (size_t)(at - bound->text));
    g_string_append_printf(pattern, "[^\\x00-\\x{%X}].*|", g_utf8_get_char(at));
  }
  pattern_append_literal(pattern, bound->text, (size_t)(at - bound->text));
  g_string_append(pattern, above ? ".+" : ".*");
  demand(spelling, demands, pattern->str, pattern->len, above, NULL);
}

static bool is_empty(const GArray *requirements) {
  g_autoptr(Language) language = language_new((Requirement *)requirements->data, requirements->len);
  return language && language_nearest_length(language, 0, 1) == LANGUAGE_NO_LENGTH;
}

/* No string meets the demands. Blaming few of them rules out many more models than this one. */
static void state_conflict(Spelling *spelling, const Word *word, const Demands *demands) {
  Encoder *encoder = spelling->encoder;
  g_autoptr(GArray) kept = g_array_copy(demands->requirements);
  Term conflict = symbol_is(encoder, word->example, TYPE(STRING));
  for (guint i = kept->len; i-- > 0;) {
    Requirement requirement = g_array_index(kept, Requirement, i);
    g_array_remove_index(kept, i);
    if (kept->len > 0 && is_empty(kept)) continue;
    g_array_append_val(kept, requirement);
    conflict = ALL(encoder->logic, conflict, demands->reasons->pdata[i]);
  }
  solver_assume(encoder->solver, term_not(encoder->logic, conflict));
}

/* No member has `length`, so the size lies outside the gap around it. */
static void state_gap(Spelling *spelling, const Word *word, const Demands *demands,
                      const Language *language, int64_t length) {
  Encoder *encoder = spelling->encoder;
  Logic *z = encoder->logic;
  int64_t below = language_nearest_length(language, length, -1);
  int64_t above = language_nearest_length(language, length, 1);
  int64_t least = language_nearest_length(language, 0, 1);
  if (least == LANGUAGE_NO_LENGTH) {
    state_conflict(spelling, word, demands);
    return;
  }
  Term size = word->size->term;
  Term outside = term_within(z, size, least, below);
  if (above != LANGUAGE_NO_LENGTH)
    outside = ANY(z, outside, term_at_most(z, term_int(z, above), size));
  encoder_imply(encoder, demands->premise, outside);
}

static void demand_patterns(Spelling *spelling, Demands *demands, const Word *word) {
  Encoder *encoder = spelling->encoder;
  Logic *z = encoder->logic;
  for (guint i = 0; i < word->matches->len; i++) {
    const Note *match = word->matches->pdata[i];
    const RuleValue *pattern = match->b->constant;
    bool matches = solver_holds(encoder->solver, match->term);
    /* Said of the example, so that the fact holds wherever these terms are not equal too. */
    Term premise = APPLY(z, "matches", SORT_BOOL, word->example->value, match->b->value);
    demand(spelling, demands, pattern->text, pattern->length, matches,
           matches ? premise : term_not(z, premise));
  }
}

static const riffle_value *sample(Spelling *spelling, const Word *word, const Demands *demands) {
  g_autoptr(Language) language =
      language_new((Requirement *)demands->requirements->data, demands->requirements->len);
  if (!language) return NULL;
  int64_t wanted = wanted_length(spelling, word);
  int64_t length = language_nearest_length(language, word->size ? wanted : PLAIN_LENGTH, 1);
  if (!word->size && length == LANGUAGE_NO_LENGTH)
    length = language_nearest_length(language, PLAIN_LENGTH, -1);
  if (length == LANGUAGE_NO_LENGTH || (word->size && length != wanted)) {
    if (demands->premise) state_gap(spelling, word, demands, language, MAX(wanted, 0));
    return NULL;
  }
  const riffle_value *text = NULL;
  for (unsigned i = 0; i < MAX_TRIES && length <= SPELLING_MAX_LENGTH; i++) {
    g_autoptr(GString) letters = language_sample_new(language, length, spelling->variant + i);
    text = riffle_text(spelling->encoder->pool, RIFFLE_STRING, letters->str, letters->len);
    if (!g_hash_table_contains(spelling->taken, text)) break;
  }
  return text;
}

static const riffle_value *search(Spelling *spelling, const Word *word) {
  Encoder *encoder = spelling->encoder;
  Logic *z = encoder->logic;
  g_autoptr(GArray) requirements = g_array_new(false, false, sizeof(Requirement));
  g_autoptr(GPtrArray) reasons = g_ptr_array_new();
  Demands demands = {requirements, reasons, symbol_is(encoder, word->example, TYPE(STRING))};
  if (word->size)
    demands.premise =
        ALL(z, demands.premise, term_equal(z, word->size->a->value, word->example->value));
  demand_patterns(spelling, &demands, word);
  for (int tries = 0; tries < MAX_TRIES; tries++) {
    const riffle_value *text = sample(spelling, word, &demands);
    if (!text) return NULL;
    const Word *bound = out_of_order(spelling, word, text);
    if (!has_form(spelling, word, text) || g_hash_table_contains(spelling->taken, text)) {
      demand_other_than(spelling, &demands, word, text);
    } else if (bound) {
      demand_beyond(spelling, &demands, bound->text, ranks_below(spelling, bound, word));
    } else {
      return text;
    }
  }
  return NULL;
}

static const riffle_value *unused_like(Spelling *spelling, const char *hint) {
  const riffle_value *text = riffle_string(spelling->encoder->pool, hint);
  for (int number = 2; g_hash_table_contains(spelling->taken, text); number++)
    text = riffle_format(spelling->encoder->pool, "%s%d", hint, number);
  return text;
}

static const riffle_value *joined(Spelling *spelling, Word *word) {
  const Note *join = g_steal_pointer(&word->join);
  const riffle_value *a = spelling_of(spelling, join->a->value, "a");
  const riffle_value *b = spelling_of(spelling, join->b->value, "b");
  g_autoptr(GString) text = g_string_new_len(a->text, (gssize)a->length);
  g_string_append_len(text, b->text, (gssize)b->length);
  return riffle_text(spelling->encoder->pool, RIFFLE_STRING, text->str, text->len);
}

static void spell(Spelling *spelling, Word *word, const char *hint) {
  if (word->text) return;
  const riffle_value *text = word->join ? joined(spelling, word) : unused_like(spelling, hint);
  if (!has_form(spelling, word, text) || out_of_order(spelling, word, text)) {
    const riffle_value *found = search(spelling, word);
    if (found) text = found;
  }
  settle(spelling, word, text);
}

const riffle_value *spelling_of(Spelling *spelling, Term term, const char *hint) {
  Word *word = word_of(spelling, term);
  spell(spelling, word, hint);
  return word->text;
}

/* Constants ----------------------------------------------------------------------------------- */

/* The model is wrong about one constant, and would be as wrong about the next: state them all. */
static void state_constants(Spelling *spelling, const Word *word) {
  Encoder *encoder = spelling->encoder;
  Logic *z = encoder->logic;
  for (guint i = 0, count = encoder->constants->len; i < count; i++) {
    const Symbol *constant = encoder->constants->pdata[i];
    if (constant->types != TYPE(STRING)) continue;
    solver_assume(encoder->solver, term_equal(z, APPLY(z, "size", SORT_INT, constant->value),
                                              size_of(encoder, constant)));
    for (guint j = 0; j < word->matches->len; j++) {
      const Symbol *pattern = ((const Note *)word->matches->pdata[j])->b;
      solver_assume(encoder->solver,
                    term_equal(z, APPLY(z, "matches", SORT_BOOL, constant->value, pattern->value),
                               string_matches(encoder, constant, pattern)));
    }
  }
}

static void state_order(Spelling *spelling, const Word *word) {
  Encoder *encoder = spelling->encoder;
  for (guint i = 0; i < spelling->words->len; i++) {
    const Word *other = spelling->words->pdata[i];
    if (other->rank && other->constant && sorts_below(spelling, word->text, other->text))
      solver_assume(encoder->solver, term_less(encoder->logic, string_rank(encoder, word->constant),
                                               string_rank(encoder, other->constant)));
  }
}

/* A join that gives a constant has the two ends of that constant as its parts. */
static void state_cut(Spelling *spelling, const Note *join, const Symbol *whole) {
  Encoder *encoder = spelling->encoder;
  Logic *z = encoder->logic;
  const RuleValue *text = whole->constant;
  Term size = size_of(encoder, join->a);
  Nanoseconds wanted = numeral_to_integer(z, solver_value(encoder->solver, size));
  const char *cut = text->text;
  Nanoseconds units = 0;
  for (; units < wanted && cut < text->text + text->length; cut = g_utf8_next_char(cut))
    units += g_utf8_get_char(cut) > G_MAXUINT16 ? 2 : 1;
  size_t length = (size_t)(cut - text->text);
  const riffle_value *a = riffle_text(encoder->pool, RIFFLE_STRING, text->text, length);
  const riffle_value *b = riffle_text(encoder->pool, RIFFLE_STRING, cut, text->length - length);
  encoder_imply(
      encoder,
      ALL(z, term_equal(z, join->term, whole->value), term_equal(z, size, term_int(z, units))),
      ALL(z, term_equal(z, join->a->value, symbol_constant(encoder, as_rule(spelling, a))->value),
          term_equal(z, join->b->value, symbol_constant(encoder, as_rule(spelling, b))->value)));
}

static void refine_join(Spelling *spelling, const Note *join) {
  Encoder *encoder = spelling->encoder;
  Logic *z = encoder->logic;
  const RuleValue *a = as_rule(spelling, spelling_of(spelling, join->a->value, "a"));
  const RuleValue *b = as_rule(spelling, spelling_of(spelling, join->b->value, "b"));
  const riffle_value *whole = spelling_of(spelling, join->term, "ab");
  const RuleValue *real = EVALUATE(encoder, EXPR_ADD, NULL, a, b);
  if (!real || is_true(EVALUATE(encoder, EXPR_EQUAL, NULL, real, as_rule(spelling, whole)))) return;
  const Symbol *constant = symbol_constant(encoder, as_rule(spelling, whole));
  state_cut(spelling, join, constant);
  solver_prefer(encoder->solver, PRIORITY_GUESS, term_equal(z, join->term, constant->value));
  encoder_imply(encoder,
                ALL(z, term_equal(z, join->a->value, symbol_constant(encoder, a)->value),
                    term_equal(z, join->b->value, symbol_constant(encoder, b)->value)),
                term_equal(z, join->term, symbol_constant(encoder, real)->value));
}

void spelling_refine(Spelling *spelling) {
  Encoder *encoder = spelling->encoder;

  for (guint i = 0; i < spelling->words->len; i++) {
    Word *word = spelling->words->pdata[i];
    if (!word->example) continue;
    spell(spelling, word, "text");
    if (!word->constant) continue;
    if (!has_form(spelling, word, word->text)) state_constants(spelling, word);
    if (word->rank) state_order(spelling, word);
  }
  /* A join of words that cannot be spelled is wrong for that reason alone. */
  if (solver_progress(encoder->solver) != spelling->progress) return;
  for (size_t i = 0, count = encoder->notes[NOTE_JOIN]->len; i < count; i++)
    refine_join(spelling, encoder_note_at(encoder, NOTE_JOIN, i));
}
