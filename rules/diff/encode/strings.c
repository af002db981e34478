#include "rules/diff/encode/strings.h"

#include "rules/diff/encode/collections.h"
#include "rules/diff/strings/language.h"
#include "rules/syntax/utf16.h"

#include <string.h>

enum { MAX_SPELLED_PIECES = 12, PLAIN_PIECES = 4 };

static Term is_string(Encoder *encoder, const Symbol *symbol) {
  return symbol_is(encoder, symbol, TYPE(STRING));
}

Term string_matches(Encoder *encoder, const Symbol *string, const Symbol *pattern) {
  Logic *z = encoder->logic;
  const RuleValue *known = string->constant ? EVALUATE(encoder, EXPR_METHOD, "matches",
                                                       string->constant, pattern->constant)
                                            : NULL;
  if (known && known->type == RULE_BOOL) return term_bool(z, known->boolean);
  Term matches = APPLY(z, "matches", SORT_BOOL, string->value, pattern->value);
  encoder_note(encoder, NOTE_MATCH, (Note){.term = matches, string, pattern});
  return matches;
}

Term string_matches_text(Encoder *encoder, const Symbol *string, const char *pattern) {
  return string_matches(encoder, string, symbol_string(encoder, pattern));
}

void pattern_append_literal(GString *pattern, const char *text, size_t length) {
  for (const char *at = text; at < text + length; at = g_utf8_next_char(at)) {
    if (g_ascii_isalnum(*at))
      g_string_append_c(pattern, *at);
    else
      g_string_append_printf(pattern, "\\x{%X}", g_utf8_get_char(at));
  }
}

Term string_rank(Encoder *encoder, const Symbol *string) {
  Logic *z = encoder->logic;
  Term rank = APPLY(z, "rank", SORT_REAL, string->value);
  if (encoder_note(encoder, NOTE_RANK, (Note){.term = rank, .a = string}))
    solver_assume(encoder->solver,
                  term_at_most(z, string_rank(encoder, symbol_string(encoder, "")), rank));
  return rank;
}

/* Joining and cutting ------------------------------------------------------------------------- */

static const Note *join_that_made(Encoder *encoder, const Symbol *string) {
  const Note *join = NULL;
  EACH_NOTE(join, encoder, NOTE_JOIN) {
    if (join->term == string->value) break;
  }
  return join;
}

/* Appends a pattern for the constant parts of a joined string, and says whether it has any. */
static bool append_outline(Encoder *encoder, GString *pattern, const Symbol *string) {
  const RuleValue *text = string->constant;
  if (text && g_utf8_validate(text->text, (gssize)text->length, NULL)) {
    pattern_append_literal(pattern, text->text, text->length);
    return true;
  }
  const Note *join = join_that_made(encoder, string);
  if (!join || ++encoder->operations > ENCODER_MAX_OPERATIONS) {
    g_string_append(pattern, ".*");
    return false;
  }
  bool outlined = append_outline(encoder, pattern, join->a);
  return append_outline(encoder, pattern, join->b) || outlined;
}

static const Symbol *as_string(Encoder *encoder, const Symbol *symbol) {
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a join has both its parts
  if (symbol->types == TYPE(STRING)) return symbol;
  return symbol_boxed(encoder, RULE_STRING, symbol_content(encoder, symbol, RULE_STRING));
}

const Symbol *string_join(Encoder *encoder, const Symbol *a, const Symbol *b) {
  Logic *z = encoder->logic;
  /* Joins lean left, so that a + (b + c) and (a + b) + c are one term. */
  const Note *right = join_that_made(encoder, b);
  if (right && ++encoder->operations <= ENCODER_MAX_OPERATIONS)
    return string_join(encoder, string_join(encoder, a, right->a), right->b);
  a = as_string(encoder, a);
  b = as_string(encoder, b);
  const Symbol *whole =
      symbol_boxed(encoder, RULE_STRING, APPLY(z, "join", SORT_NAME, a->value, b->value));
  if (!encoder_note(encoder, NOTE_JOIN, (Note){.term = whole->value, a, b})) return whole;
  solver_assume(encoder->solver, term_equal(z, size_of(encoder, whole),
                                            term_add(z, size_of(encoder, a), size_of(encoder, b))));
  Term empty = symbol_string(encoder, "")->value;
  encoder_imply(encoder, term_equal(z, a->value, empty), term_equal(z, whole->value, b->value));
  encoder_imply(encoder, term_equal(z, b->value, empty), term_equal(z, whole->value, a->value));
  g_autoptr(GString) outline = g_string_new("(?s)");
  if (append_outline(encoder, outline, whole))
    solver_assume(encoder->solver, string_matches_text(encoder, whole, outline->str));
  return whole;
}

const Symbol *string_piece(Encoder *encoder, const Symbol *string, Term from, Term to) {
  Logic *z = encoder->logic;
  const Symbol *piece =
      symbol_boxed(encoder, RULE_STRING, APPLY(z, "piece", SORT_NAME, string->value, from, to));
  Term cut = ALL(z, is_string(encoder, string), term_at_most(z, term_int(z, 0), from),
                 term_at_most(z, from, to), term_at_most(z, to, size_of(encoder, string)));
  if (encoder_note(encoder, NOTE_PIECE, (Note){.term = cut, string, piece, .position = from}))
    encoder_imply(encoder, cut, term_equal(z, size_of(encoder, piece), term_subtract(z, to, from)));
  return piece;
}

static const Symbol *part_of(Encoder *encoder, const char *role, const Note *note) {
  Logic *z = encoder->logic;
  const char *name = arena_format(encoder->arena, "%s %u", role, term_id(z, note->b->value));
  return symbol_boxed(encoder, RULE_STRING, term_variable(z, name, SORT_NAME));
}

static void state_piece(Encoder *encoder, const Note *piece) {
  Logic *z = encoder->logic;
  const Symbol *before = part_of(encoder, "before", piece);
  const Symbol *whole = string_join(encoder, string_join(encoder, before, piece->b),
                                    part_of(encoder, "after", piece));
  encoder_imply(encoder, piece->term,
                ALL(z, term_equal(z, piece->a->value, whole->value),
                    term_equal(z, size_of(encoder, before), piece->position)));
  /* That a string starts with a constant can be said as a pattern, of which more is known. */
  for (guint i = 0, count = encoder->constants->len; piece->position == term_int(z, 0) && i < count;
       i++) {
    const Symbol *start = encoder->constants->pdata[i];
    if (start->types != TYPE(STRING)) continue;
    Term fits = term_equal(z, size_of(encoder, piece->b), size_of(encoder, start));
    g_autoptr(GString) pattern = g_string_new("(?s)");
    if (!solver_holds(encoder->solver, fits) || !append_outline(encoder, pattern, start)) continue;
    encoder_imply(
        encoder, ALL(z, piece->term, fits),
        term_equal(z, term_equal(z, piece->b->value, start->value),
                   string_matches_text(encoder, piece->a, g_string_append(pattern, ".*")->str)));
  }
}

/* Splitting ----------------------------------------------------------------------------------- */

/* The one ASCII character that a pattern stands for, or NUL. */
static char lone_character(const RuleValue *pattern) {
  const char *text = pattern->text;
  if (pattern->length == 1 && g_ascii_isprint(*text) && !strchr("\\.+*?()|[]{}^$", *text))
    return *text;
  bool escaped = pattern->length == 2 && text[0] == '\\';
  bool bracketed = pattern->length == 3 && text[0] == '[' && text[2] == ']';
  return (char)((escaped || bracketed) && g_ascii_ispunct(text[1]) ? text[1] : '\0');
}

static bool is_valid_pattern(Encoder *encoder, const Symbol *pattern) {
  const RuleValue *empty = symbol_string(encoder, "")->constant;
  const RuleValue *tried = pattern->constant
                               ? EVALUATE(encoder, EXPR_METHOD, "matches", empty, pattern->constant)
                               : NULL;
  return tried && tried->type == RULE_BOOL;
}

const Symbol *string_method_split(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  if (!is_valid_pattern(encoder, call.operands[1]))
    return opaque_attempt(encoder, call, TYPE(LIST));
  const Symbol *pieces = opaque_result(encoder, call, TYPE(LIST));
  char separator = lone_character(call.operands[1]->constant);
  if (!separator) return pieces;
  solver_assume(encoder->solver, term_less(z, term_int(z, 0), size_of(encoder, pieces)));
  const Symbol *text = symbol_string(encoder, (char[]){separator, '\0'});
  encoder_note(encoder, NOTE_SPLIT,
               (Note){.a = call.operands[0],
                      .b = pieces,
                      .operands = arena_copy(encoder->arena, &text, sizeof text)});
  solver_prefer(encoder->solver, PRIORITY_READABLE,
                term_within(z, size_of(encoder, pieces), 1, PLAIN_PIECES));
  return pieces;
}

/* What it means to have `count` pieces. Empty ones at the end are dropped, unless alone. */
static void state_pieces(Encoder *encoder, const Note *split, int count) {
  Logic *z = encoder->logic;
  Arena *arena = encoder->arena;
  const Symbol *separator = split->operands[0];
  const char *mark = arena_format(arena, "\\x{%X}", separator->constant->text[0]);
  const char *last = arena_format(arena, "[^%s]+%s*", mark, mark);
  const char *pattern = count == 1
                            ? arena_format(arena, "[^%s]*%s*", mark, mark)
                            : arena_format(arena, "([^%s]*%s){%d}%s", mark, mark, count - 1, last);
  Term counted = term_equal(z, size_of(encoder, split->b), term_int(z, count));
  encoder_imply(encoder, is_string(encoder, split->a),
                term_equal(z, counted, string_matches_text(encoder, split->a, pattern)));
  counted = ALL(z, is_string(encoder, split->a), counted);
  const Symbol *whole = NULL;
  for (int i = 0; i < count; i++) {
    const Symbol *piece = list_item(encoder, split->b, term_int(z, i));
    bool may_be_empty = i + 1 < count || count == 1;
    encoder_imply(
        encoder, counted,
        string_matches_text(encoder, piece,
                            arena_format(arena, "[^%s]%c", mark, may_be_empty ? '*' : '+')));
    whole = whole ? string_join(encoder, string_join(encoder, whole, separator), piece) : piece;
  }

  Term trailing = string_matches_text(encoder, split->a, arena_format(arena, "(?s).*%s", mark));
  solver_prefer(encoder->solver, PRIORITY_READABLE, term_not(z, trailing));
  const Symbol *tail = part_of(encoder, "tail", split);
  encoder_imply(
      encoder, counted,
      term_if(z, trailing,
              ALL(z, string_matches_text(encoder, tail, arena_format(arena, "%s+", mark)),
                  term_equal(z, split->a->value, string_join(encoder, whole, tail)->value)),
              term_equal(z, split->a->value, whole->value)));
}

/* The constant string that the symbol is in the latest model, or NULL. */
static const Symbol *model_constant(Encoder *encoder, const Symbol *symbol) {
  Term value = solver_value(encoder->solver, symbol->value);
  for (guint i = 0; i < encoder->constants->len; i++) {
    const Symbol *constant = encoder->constants->pdata[i];
    if (constant->types == TYPE(STRING) && solver_value(encoder->solver, constant->value) == value)
      return constant;
  }
  return NULL;
}

/* That the piece at `index` is a certain word can be said as a pattern, of which more is known. */
static void state_piece_is(Encoder *encoder, const Note *split, int index, const Symbol *word) {
  Logic *z = encoder->logic;
  const RuleValue *text = word->constant;
  char mark = split->operands[0]->constant->text[0];
  if (!text->length || !g_utf8_validate(text->text, (gssize)text->length, NULL)) return;
  g_autoptr(GString) pattern = g_string_new(NULL);
  g_string_printf(pattern, "(?s)([^\\x{%X}]*\\x{%X}){%d}", mark, mark, index);
  pattern_append_literal(pattern, text->text, text->length);
  g_string_append_printf(pattern, "(\\x{%X}.*)?", mark);
  const Symbol *piece = list_item(encoder, split->b, term_int(z, index));
  Term is_word = ALL(z, term_not(z, piece->failed), term_equal(z, piece->value, word->value));
  Term fits = strchr(text->text, mark) ? term_false(z)
                                       : string_matches_text(encoder, split->a, pattern->str);
  encoder_imply(encoder, is_string(encoder, split->a), term_equal(z, is_word, fits));
}

static void state_compared_pieces(Encoder *encoder, const Note *split) {
  Logic *z = encoder->logic;
  const Note *compared = NULL;
  EACH_NOTE(compared, encoder, NOTE_COMPARED) {
    for (int i = 0; i < MAX_SPELLED_PIECES; i++) {
      if (compared->a->value != APPLY(z, "item", SORT_VALUE, split->b->value, term_int(z, i)))
        continue;
      const Symbol *word = model_constant(encoder, compared->b);
      if (word) state_piece_is(encoder, split, i, word);
    }
  }
}

/* Joins that give one string and are cut at one place have the same parts. */
static void state_cancellation(Encoder *encoder, const Note *a, const Note *b) {
  Logic *z = encoder->logic;
  Term same = term_equal(z, a->term, b->term);
  if (!solver_holds(encoder->solver, same)) return;
  Term aligned = term_equal(z, size_of(encoder, a->a), size_of(encoder, b->a));
  encoder_imply(
      encoder, ALL(z, same, aligned),
      ALL(z, term_equal(z, a->a->value, b->a->value), term_equal(z, a->b->value, b->b->value)));
  solver_prefer(encoder->solver, PRIORITY_GUESS, term_implies(z, same, aligned));
}

/* Whether each character that the pattern takes, it takes in the other case too. */
static bool survives_case(Encoder *encoder, const RuleValue *pattern, char first_letter) {
  const Automaton *automaton = encoder_automaton(encoder, pattern->text, pattern->length);
  for (size_t i = 0; automaton && i < automaton->count; i++) {
    const CharacterSet *set = automaton->states[i].set;
    for (uint32_t letter = (uint32_t)first_letter; set && g_ascii_isalpha((char)letter); letter++) {
      if (character_set_has(set, letter) && !character_set_has(set, letter ^ ('a' - 'A')))
        return false;
    }
  }
  return automaton != NULL;
}

static void state_case_change(Encoder *encoder, const Note *change) {
  const char *name = change->expr->kind == EXPR_METHOD ? change->expr->name : "";
  if (strcmp(name, "lower") != 0 && strcmp(name, "upper") != 0) return;
  const Symbol *source = change->operands[0];
  for (size_t i = 0, count = encoder->notes[NOTE_MATCH]->len; i < count; i++) {
    const Note *match = encoder_note_at(encoder, NOTE_MATCH, i);
    if ((match->a->value == source->value || match->a->value == change->a->value) &&
        survives_case(encoder, match->b->constant, *name == 'l' ? 'A' : 'a'))
      encoder_imply(encoder,
                    ALL(encoder->logic, is_string(encoder, source),
                        string_matches(encoder, source, match->b)),
                    string_matches(encoder, change->a, match->b));
  }
}

void strings_refine(Encoder *encoder) {
  Logic *z = encoder->logic;
  const Note *note = NULL;
  EACH_NOTE(note, encoder, NOTE_JOIN) {
    for (size_t i = 0; i < note_index; i++)
      state_cancellation(encoder, note, encoder_note_at(encoder, NOTE_JOIN, i));
  }
  EACH_NOTE(note, encoder, NOTE_OPAQUE) state_case_change(encoder, note);
  EACH_NOTE(note, encoder, NOTE_PIECE) {
    if (solver_holds(encoder->solver, note->term)) state_piece(encoder, note);
  }
  EACH_NOTE(note, encoder, NOTE_SPLIT) {
    state_compared_pieces(encoder, note);
    Nanoseconds count =
        numeral_to_integer(z, solver_value(encoder->solver, size_of(encoder, note->b)));
    if (symbol_model_type(encoder, note->a) == RULE_STRING && count <= MAX_SPELLED_PIECES)
      state_pieces(encoder, note, (int)count);
  }
}

/* Other methods ------------------------------------------------------------------------------- */

const Symbol *string_of_value(Encoder *encoder, OpaqueCall call) {
  const Symbol *value = call.operands[0];
  const Types convertible = TYPE(NULL) | TYPE(BOOL) | TYPES_NUMBER | TYPE(PATH);
  const Symbol *converted = opaque_attempt(encoder, call, TYPE(STRING));
  encoder_imply(encoder, symbol_is(encoder, value, convertible),
                term_not(encoder->logic, converted->failed));
  encoder_imply(encoder, symbol_is(encoder, value, TYPES_TREE | TYPE(CONSTRAINT)),
                converted->failed);
  return symbol_choose(encoder, is_string(encoder, value), as_string(encoder, value), converted);
}

/*
 * Appends the string with a word of its own for each unknown part, and `ending` after that word.
 * Returns where that is so.
 */
static Term append_instance(Encoder *encoder, GString *text, const Symbol *string,
                            const char *ending) {
  Logic *z = encoder->logic;
  if (string->constant) {
    utf16_append(text, string->constant->text, string->constant->length);
    return term_true(z);
  }
  const Note *join = join_that_made(encoder, string);
  if (join && ++encoder->operations <= ENCODER_MAX_OPERATIONS) {
    Term first = append_instance(encoder, text, join->a, ending);
    return ALL(z, first, append_instance(encoder, text, join->b, ending));
  }
  encoder_note(encoder, NOTE_VARIABLE, (Note){.term = string->value});
  size_t index = 0;
  while (encoder_note_at(encoder, NOTE_VARIABLE, index)->term != string->value) index++;
  const char *word = arena_format(encoder->arena, "name%zu%s", index + 1, ending);
  g_string_append(text, word);
  return term_equal(z, string->value, symbol_string(encoder, word)->value);
}

bool string_pattern_needs_parts(Encoder *encoder, const Symbol *pattern) {
  g_autoptr(GString) text = g_string_new(NULL);
  append_instance(encoder, text, pattern, "");
  const Automaton *whole = encoder_automaton(encoder, text->str, text->len);
  bool needs = whole != NULL;
  for (guint i = 1; needs && i <= encoder->notes[NOTE_VARIABLE]->len; i++) {
    const char *word = arena_format(encoder->arena, "name%u", i);
    if (!strstr(text->str, word)) continue;
    const char *around = arena_format(encoder->arena, "(?is).*%s.*", word);
    const Requirement without[] = {{whole, true},
                                   {encoder_automaton(encoder, around, strlen(around)), false}};
    g_autoptr(Language) language = language_new(without, G_N_ELEMENTS(without));
    needs = language && language_nearest_length(language, 0, 1) == LANGUAGE_NO_LENGTH;
  }
  return needs;
}

/* States the result for one instance of a joined pattern, which goes to `text`. Returns where. */
static Term state_instance(Encoder *encoder, OpaqueCall call, const Symbol *result, GString *text,
                           const char *ending) {
  Logic *z = encoder->logic;
  Term instance = append_instance(encoder, text, call.operands[1], ending);
  const Symbol *pattern =
      symbol_constant(encoder, rule_text(encoder->arena, RULE_STRING, text->str, text->len));
  if (!is_valid_pattern(encoder, pattern)) return term_false(z);
  encoder_imply(encoder, ALL(z, call.applies, instance),
                ALL(z, term_not(z, result->failed),
                    term_equal(z, symbol_content(encoder, result, RULE_BOOL),
                               string_matches(encoder, call.operands[0], pattern))));
  return instance;
}

const Symbol *string_method_matches(Encoder *encoder, OpaqueCall call) {
  if (is_valid_pattern(encoder, call.operands[1]))
    return symbol_bool(encoder, string_matches(encoder, call.operands[0], call.operands[1]));
  /* A pattern such as uid + '_.*' is exact for one uid, which is enough for most witnesses. */
  const Symbol *result = opaque_attempt(encoder, call, TYPE(BOOL));
  g_autoptr(GString) text = g_string_new(NULL);
  Term plain = state_instance(encoder, call, result, text, "");
  solver_prefer(encoder->solver, PRIORITY_BUILDABLE, plain);
  /* Most of the rest need a uid that has the pattern's own separator in it. */
  const char *separator = strpbrk(text->str, "_-:@,;=#~ ");
  if (!separator) return result;
  const char ending[] = {*separator, 'x', '\0'};
  Term compound = state_instance(encoder, call, result, g_string_truncate(text, 0), ending);
  solver_prefer(encoder->solver, PRIORITY_BUILDABLE, ANY(encoder->logic, plain, compound));
  return result;
}

/* A method whose results, and the strings that it leaves as they are, are those of `fixed`. */
static const Symbol *normalise(Encoder *encoder, OpaqueCall call, const char *fixed,
                               bool keeps_size) {
  Logic *z = encoder->logic;
  const Symbol *string = call.operands[0];
  const Symbol *result = opaque_result(encoder, call, TYPE(STRING));
  Term unchanged = term_equal(z, string->value, result->value);
  Term before = size_of(encoder, string);
  Term after = size_of(encoder, result);
  encoder_imply(encoder, is_string(encoder, string),
                ALL(z, string_matches_text(encoder, result, fixed),
                    term_equal(z, unchanged, string_matches_text(encoder, string, fixed)),
                    keeps_size ? term_equal(z, before, after)
                               : ANY(z, unchanged, term_less(z, after, before))));
  solver_prefer(encoder->solver, PRIORITY_READABLE,
                term_implies(z, is_string(encoder, string), unchanged));
  return result;
}

const Symbol *string_method_lower(Encoder *encoder, OpaqueCall call) {
  return normalise(encoder, call, "[^A-Z]*", true);
}

const Symbol *string_method_upper(Encoder *encoder, OpaqueCall call) {
  return normalise(encoder, call, "[^a-z]*", true);
}

const Symbol *string_method_trim(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  const Symbol *result = normalise(encoder, call, "(?s)|[^\\x00- ](.*[^\\x00- ])?", false);
  encoder_imply(encoder, is_string(encoder, call.operands[0]),
                term_equal(z, term_equal(z, result->value, symbol_string(encoder, "")->value),
                           string_matches_text(encoder, call.operands[0], "[\\x00- ]*")));
  return result;
}

const Symbol *string_method_to_utf8(Encoder *encoder, OpaqueCall call) {
  Logic *z = encoder->logic;
  const Symbol *string = call.operands[0];
  const Symbol *result = opaque_result(encoder, call, TYPE(BYTES));
  Term units = size_of(encoder, string);
  Term bytes = size_of(encoder, result);
  /* Strings with one, two and three bytes to a unit. A lone surrogate matches as U+FFFD. */
  static const char *const EVEN[] = {"[\\x00-\\x7F]*", "[\\x80-\\x{7FF}]*",
                                     "[\\x{800}-\\x{FFFC}]*"};
  Term most = NULL;
  Term any_even = term_false(z);
  for (size_t i = 0; i < G_N_ELEMENTS(EVEN); i++) {
    Term even = ALL(z, is_string(encoder, string), string_matches_text(encoder, string, EVEN[i]));
    most = term_multiply(z, term_int(z, i + 1), units);
    encoder_imply(encoder, even, term_equal(z, bytes, most));
    any_even = ANY(z, any_even, even);
  }
  encoder_imply(encoder, is_string(encoder, string),
                ALL(z, term_at_most(z, units, bytes), term_at_most(z, bytes, most)));
  solver_prefer(encoder->solver, PRIORITY_BUILDABLE, any_even);
  return result;
}
