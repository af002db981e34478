#include "rules/diff/strings/automaton.h"

#include "rules/diff/strings/unicode_class.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STATES = 20000, MAX_GROUP_DEPTH = 50, MAX_REPEAT = 1000, UNBOUNDED = -1 };
enum { ASCII_MAX = 0x7F, LONG_S = 0x17F, KELVIN_SIGN = 0x212A };

typedef enum NodeKind {
  NODE_EMPTY,
  NODE_SET,
  NODE_START,
  NODE_END,
  NODE_SEQUENCE,
  NODE_EITHER,
  NODE_REPEAT
} NodeKind;

typedef struct Node {
  NodeKind kind;
  const struct Node *left;
  const struct Node *right;
  const CharacterSet *set;
  int least;
  int most;
} Node;

typedef struct Flags {
  bool ignore_case;
  bool dot_matches_newline;
} Flags;

typedef struct Reader {
  Arena *arena;
  const char *at;
  Flags flags;
  int depth;
  bool exact;
  bool failed;
} Reader;

/* Character sets ------------------------------------------------------------------------------ */

static int compare_with_range(const void *code_point, const void *range) {
  uint32_t sought = *(const uint32_t *)code_point;
  return (sought > ((const CharacterRange *)range)->last) -
         (sought < ((const CharacterRange *)range)->first);
}

bool character_set_has(const CharacterSet *set, uint32_t code_point) {
  return set->count &&
         bsearch(&code_point, set->ranges, set->count, sizeof *set->ranges, compare_with_range);
}

static GArray *ranges_new(void) {
  return g_array_new(false, false, sizeof(CharacterRange));
}

static void add_range(GArray *ranges, uint32_t first, uint32_t last) {
  CharacterRange range = {first, last};
  g_array_append_val(ranges, range);
}

static int compare_ranges(const void *a, const void *b) {
  return (int)((const CharacterRange *)a)->first - (int)((const CharacterRange *)b)->first;
}

static void add_complement(GArray *ranges, GArray *of) {
  g_array_sort(of, compare_ranges);
  uint32_t next = 0;
  for (guint i = 0; i < of->len; i++) {
    CharacterRange range = g_array_index(of, CharacterRange, i);
    if (range.first > next) add_range(ranges, next, range.first - 1);
    next = MAX(next, range.last + 1);
  }
  if (next <= CODE_POINT_MAX) add_range(ranges, next, CODE_POINT_MAX);
}

static void add_other_cases(Reader *reader, GArray *ranges) {
  for (guint i = 0, count = ranges->len; i < count; i++) {
    CharacterRange range = g_array_index(ranges, CharacterRange, i);
    if (range.last > ASCII_MAX) reader->exact = false;
    for (uint32_t c = range.first; c <= MIN(range.last, ASCII_MAX); c++) {
      if (!g_ascii_isalpha((char)c)) continue;
      add_range(ranges, c ^ 0x20U, c ^ 0x20U);
      if ((c | 0x20U) == 's') add_range(ranges, LONG_S, LONG_S);
      if ((c | 0x20U) == 'k') add_range(ranges, KELVIN_SIGN, KELVIN_SIGN);
    }
  }
}

static const Node *make_node(Reader *reader, Node node) {
  return arena_copy(reader->arena, &node, sizeof node);
}

static const Node *set_node(Reader *reader, GArray *ranges, bool negated) {
  if (reader->flags.ignore_case) add_other_cases(reader, ranges);
  /* A complement comes out sorted and merged, so two of them normalise. */
  g_autoptr(GArray) outside = ranges_new();
  g_autoptr(GArray) inside = ranges_new();
  add_complement(outside, ranges);
  add_complement(inside, outside);
  GArray *kept = negated ? outside : inside;
  CharacterRange *copy = ARENA_NEW(reader->arena, CharacterRange, kept->len);
  for (guint i = 0; i < kept->len; i++) copy[i] = g_array_index(kept, CharacterRange, i);
  CharacterSet set = {copy, kept->len};
  return make_node(reader, (Node){NODE_SET, .set = arena_copy(reader->arena, &set, sizeof set)});
}

/* Parsing ------------------------------------------------------------------------------------- */

static bool take(Reader *reader, const char *text) {
  if (!g_str_has_prefix(reader->at, text)) return false;
  reader->at += strlen(text);
  return true;
}

static const Node *give_up(Reader *reader) {
  reader->failed = true;
  reader->at = "";
  return make_node(reader, (Node){.kind = NODE_EMPTY});
}

/* Each class is given as the first and last character of its ranges. */
static const struct {
  const char *name;
  const char *negated_name;
  const char *bounds;
} NAMED_CLASSES[] = {{"\\d", "\\D", "09"},
                     {"\\w", "\\W", "09AZ__az"},
                     {"\\s", "\\S", "\t\n\f\r  "},
                     {"[:alpha:]", "[:^alpha:]", "AZaz"},
                     {"[:alnum:]", "[:^alnum:]", "09AZaz"},
                     {"[:digit:]", "[:^digit:]", "09"},
                     {"[:lower:]", "[:^lower:]", "az"},
                     {"[:upper:]", "[:^upper:]", "AZ"},
                     {"[:space:]", "[:^space:]", "\t\r  "},
                     {"[:punct:]", "[:^punct:]", "!/:@[`{~"},
                     {"[:xdigit:]", "[:^xdigit:]", "09AFaf"}};

static bool read_unicode_class(Reader *reader, GArray *ranges) {
  const char *start = reader->at;
  if (!take(reader, "\\p") && !take(reader, "\\P")) return false;
  const char *last = *reader->at == '{' ? strchr(reader->at, '}') : reader->at;
  if (last && *last && unicode_class_append(ranges, start, (size_t)(last + 1 - start)))
    reader->at = last + 1;
  else
    give_up(reader);
  return true;
}

static bool read_named_class(Reader *reader, GArray *ranges) {
  for (size_t i = 0; i < G_N_ELEMENTS(NAMED_CLASSES); i++) {
    bool negated = take(reader, NAMED_CLASSES[i].negated_name);
    if (!negated && !take(reader, NAMED_CLASSES[i].name)) continue;
    g_autoptr(GArray) members = ranges_new();
    for (const char *bound = NAMED_CLASSES[i].bounds; *bound; bound += 2)
      add_range(negated ? members : ranges, (uint32_t)bound[0], (uint32_t)bound[1]);
    if (negated) add_complement(ranges, members);
    return true;
  }
  return read_unicode_class(reader, ranges);
}

static uint32_t read_hexadecimal(Reader *reader) {
  bool braced = take(reader, "{");
  uint32_t value = 0;
  int digits = 0;
  for (; g_ascii_isxdigit(*reader->at) && digits < (braced ? 6 : 2); digits++)
    value = value * 16 + (uint32_t)g_ascii_xdigit_value(*reader->at++);
  bool whole = braced ? digits > 0 && take(reader, "}") : digits == 2;
  if (!whole || value > CODE_POINT_MAX) give_up(reader);
  return MIN(value, CODE_POINT_MAX);
}

static uint32_t read_character(Reader *reader) {
  static const char LETTERS[] = "afnrtv";
  static const char CONTROLS[] = "\a\f\n\r\t\v";
  if (take(reader, "\\x")) return read_hexadecimal(reader);
  bool escaped = take(reader, "\\");
  gunichar character = g_utf8_get_char_validated(reader->at, -1);
  const char *letter = escaped && *reader->at ? strchr(LETTERS, *reader->at) : NULL;
  if (character == 0 || character > CODE_POINT_MAX ||
      (escaped && !letter && (character > ASCII_MAX || g_ascii_isalnum(*reader->at)))) {
    give_up(reader);
    return 0;
  }
  reader->at = g_utf8_next_char(reader->at);
  return letter ? (uint32_t)CONTROLS[letter - LETTERS] : character;
}

static const Node *read_bracket(Reader *reader) {
  g_autoptr(GArray) ranges = ranges_new();
  bool negated = take(reader, "^");
  do {
    if (read_named_class(reader, ranges)) continue;
    if (g_str_has_prefix(reader->at, "[:")) return give_up(reader);
    uint32_t first = read_character(reader);
    bool is_range = !g_str_has_prefix(reader->at, "-]") && take(reader, "-");
    uint32_t last = is_range ? read_character(reader) : first;
    if (last < first) return give_up(reader);
    add_range(ranges, first, last);
  } while (!reader->failed && !take(reader, "]"));
  return set_node(reader, ranges, negated);
}

static const Node *read_alternatives(Reader *reader);

static void read_flags(Reader *reader) {
  for (bool on = true;;) {
    if (take(reader, "i"))
      reader->flags.ignore_case = on;
    else if (take(reader, "s"))
      reader->flags.dot_matches_newline = on;
    else if (on && take(reader, "-"))
      on = false;
    else
      return;
  }
}

static const Node *read_group(Reader *reader) {
  Flags outer = reader->flags;
  if (take(reader, "?P<")) {
    while (g_ascii_isalnum(*reader->at) || *reader->at == '_') reader->at++;
    if (!take(reader, ">")) return give_up(reader);
  } else if (take(reader, "?")) {
    read_flags(reader);
    /* Flags on their own last to the end of the enclosing group. */
    if (take(reader, ")"))
      return strchr("*+?{", *reader->at) ? give_up(reader)
                                         : make_node(reader, (Node){.kind = NODE_EMPTY});
    if (!take(reader, ":")) return give_up(reader);
  }
  if (++reader->depth > MAX_GROUP_DEPTH) return give_up(reader);
  const Node *inner = read_alternatives(reader);
  reader->depth--;
  reader->flags = outer;
  return take(reader, ")") ? inner : give_up(reader);
}

static const Node *read_atom(Reader *reader) {
  if (take(reader, "(")) return read_group(reader);
  if (take(reader, "[")) return read_bracket(reader);
  if (take(reader, "^") || take(reader, "\\A"))
    return make_node(reader, (Node){.kind = NODE_START});
  if (take(reader, "$") || take(reader, "\\z")) return make_node(reader, (Node){.kind = NODE_END});
  if (strchr("*+?{", *reader->at)) return give_up(reader);
  g_autoptr(GArray) ranges = ranges_new();
  if (take(reader, ".")) {
    if (!reader->flags.dot_matches_newline) add_range(ranges, '\n', '\n');
    return set_node(reader, ranges, true);
  }
  if (!read_named_class(reader, ranges)) {
    uint32_t character = read_character(reader);
    add_range(ranges, character, character);
  }
  return set_node(reader, ranges, false);
}

static int read_count(Reader *reader) {
  char *end = NULL;
  /* RE2 reads a count with a leading zero as plain text. */
  bool plain =
      !g_ascii_isdigit(*reader->at) || (reader->at[0] == '0' && g_ascii_isdigit(reader->at[1]));
  long count = strtol(reader->at, &end, 10);
  reader->at = end;
  if (plain || count > MAX_REPEAT) give_up(reader);
  return reader->failed ? 0 : (int)count;
}

static const Node *read_repetition(Reader *reader) {
  Node repeat = {NODE_REPEAT, .left = read_atom(reader), .most = UNBOUNDED};
  if (take(reader, "+")) {
    repeat.least = 1;
  } else if (take(reader, "?")) {
    repeat.most = 1;
  } else if (take(reader, "{")) {
    repeat.most = repeat.least = read_count(reader);
    if (take(reader, ",")) repeat.most = *reader->at == '}' ? UNBOUNDED : read_count(reader);
    if (!take(reader, "}") || (repeat.most != UNBOUNDED && repeat.most < repeat.least))
      return give_up(reader);
  } else if (!take(reader, "*")) {
    return repeat.left;
  }
  /* Laziness changes which part matches, not whether the whole does. */
  take(reader, "?");
  return make_node(reader, repeat);
}

static const Node *read_alternatives(Reader *reader) {
  const Node *either = NULL;
  do {
    const Node *sequence = make_node(reader, (Node){.kind = NODE_EMPTY});
    while (!strchr("|)", *reader->at))
      sequence = make_node(
          reader, (Node){NODE_SEQUENCE, .left = sequence, .right = read_repetition(reader)});
    either = either ? make_node(reader, (Node){NODE_EITHER, .left = either, .right = sequence})
                    : sequence;
  } while (take(reader, "|"));
  return either;
}

/* Thompson's construction --------------------------------------------------------------------- */

static uint32_t add_state(GArray *states, AutomatonState state) {
  g_array_append_val(states, state);
  return states->len - 1;
}

static uint32_t add_fork(GArray *states, uint32_t next, uint32_t other) {
  return add_state(states, (AutomatonState){STATE_FORK, next, other, NULL});
}

static uint32_t build(GArray *states, const Node *node, uint32_t next);

static uint32_t build_repeat(GArray *states, const Node *node, uint32_t next) {
  uint32_t entry = add_fork(states, next, next);
  if (node->most == UNBOUNDED) {
    uint32_t body = build(states, node->left, entry);
    g_array_index(states, AutomatonState, entry).next = body;
  }
  for (int i = node->least; i < node->most; i++)
    entry = add_fork(states, build(states, node->left, entry), next);
  for (int i = 0; i < node->least; i++) entry = build(states, node->left, entry);
  return entry;
}

/* The state that reads `node` and goes on to `next`. Sequences and choices lean left: loop there.
 */
static uint32_t build(GArray *states, const Node *node, uint32_t next) {
  if (states->len > MAX_STATES) return next;
  for (; node->kind == NODE_SEQUENCE; node = node->left) next = build(states, node->right, next);
  switch (node->kind) {
  case NODE_SET: return add_state(states, (AutomatonState){STATE_READ, next, 0, node->set});
  case NODE_START: return add_state(states, (AutomatonState){STATE_AT_START, next, 0, NULL});
  case NODE_END: return add_state(states, (AutomatonState){STATE_AT_END, next, 0, NULL});
  case NODE_REPEAT: return build_repeat(states, node, next);
  case NODE_EITHER: {
    uint32_t entry = build(states, node->right, next);
    for (node = node->left; node->kind == NODE_EITHER; node = node->left)
      entry = add_fork(states, build(states, node->right, next), entry);
    return add_fork(states, build(states, node, next), entry);
  }
  default: return next;
  }
}

const Automaton *automaton_compile(Arena *arena, const char *pattern, size_t length) {
  Reader reader = {.arena = arena, .at = pattern, .exact = true};
  const Node *root = read_alternatives(&reader);
  if (reader.failed || reader.at != pattern + length) return NULL;
  g_autoptr(GArray) states = g_array_new(false, false, sizeof(AutomatonState));
  uint32_t start = build(states, root, add_state(states, (AutomatonState){.kind = STATE_ACCEPT}));
  if (states->len > MAX_STATES) return NULL;
  Automaton automaton = {arena_copy(arena, states->data, states->len * sizeof(AutomatonState)),
                         states->len, start, reader.exact};
  return arena_copy(arena, &automaton, sizeof automaton);
}
