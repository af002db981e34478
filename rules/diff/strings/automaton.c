#include "rules/diff/strings/automaton.h"

#include "rules/syntax/pattern_syntax.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STATES = 20000, MAX_GROUP_DEPTH = 100, UNBOUNDED = -1 };

typedef enum NodeKind {
  NODE_EMPTY,
  NODE_SET,
  NODE_ASSERT,
  NODE_SEQUENCE,
  NODE_EITHER,
  NODE_REPEAT
} NodeKind;

typedef struct Node {
  NodeKind kind;
  const struct Node *left;
  const struct Node *right;
  const CharacterSet *set;
  uint32_t places;
  int least;
  int most;
} Node;

typedef struct Flags {
  bool ignore_case;
  bool dot_matches_newline;
  bool multiline;
} Flags;

/*
 * Reads what pattern_translate wrote. That is valid, has every repetition in braces, and has every
 * literal but letters and digits as \x{...}.
 */
typedef struct Reader {
  Arena *arena;
  const char *at;
  Flags flags;
  int depth;
  bool sees_neighbours;
  bool failed;
} Reader;

static const Node *make_node(Reader *reader, Node node) {
  return arena_copy(reader->arena, &node, sizeof node);
}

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

static const Node *read_class(Reader *reader, size_t length) {
  g_autofree char *item =
      g_strdup_printf("(?%s%s)%.*s", reader->flags.ignore_case ? "i" : "",
                      reader->flags.dot_matches_newline ? "s" : "", (int)length, reader->at);
  reader->at += length;
  const CharacterSet *set = character_set_of(item);
  return set ? make_node(reader, (Node){NODE_SET, .set = set}) : give_up(reader);
}

static const Node *read_bracket(Reader *reader) {
  const char *end = reader->at + 1;
  for (; *end != ']'; end++) {
    if (*end == '[') end = strchr(end, ']'); /* of [:alpha:] */
  }
  return read_class(reader, (size_t)(end + 1 - reader->at));
}

static const Node *read_literal(Reader *reader) {
  bool escaped = *reader->at == '\\';
  size_t length = escaped ? strcspn(reader->at, "}") + 1 : 1;
  if (reader->flags.ignore_case) return read_class(reader, length);
  uint32_t character =
      (uint32_t)(escaped ? strtol(reader->at + strlen("\\x{"), NULL, 16) : *reader->at);
  reader->at += length;
  CharacterRange range = {character, character};
  CharacterSet set = {arena_copy(reader->arena, &range, sizeof range), 1};
  return make_node(reader, (Node){NODE_SET, .set = arena_copy(reader->arena, &set, sizeof set)});
}

/* `letter` is that of the escape, or ^ or $ for the ends of a line. */
static bool assertion_holds(char letter, Neighbour before, Neighbour after) {
  switch (letter) {
  case 'A': return before == NEIGHBOUR_NONE;
  case 'z': return after == NEIGHBOUR_NONE;
  case '^': return before >= NEIGHBOUR_NEWLINE;
  case '$': return after >= NEIGHBOUR_NEWLINE;
  default: return ((before == NEIGHBOUR_WORD) != (after == NEIGHBOUR_WORD)) == (letter == 'b');
  }
}

static const Node *read_assertion(Reader *reader) {
  bool escaped = take(reader, "\\");
  char letter = *reader->at++;
  if (!escaped && !reader->flags.multiline) letter = letter == '^' ? 'A' : 'z';
  reader->sees_neighbours |= letter != 'A' && letter != 'z';
  Node node = {.kind = NODE_ASSERT};
  for (Neighbour before = 0; before < NEIGHBOUR_COUNT; before++) {
    for (Neighbour after = 0; after < NEIGHBOUR_COUNT; after++)
      node.places |= assertion_holds(letter, before, after) ? PLACE(before, after) : 0;
  }
  return make_node(reader, node);
}

static const Node *read_alternatives(Reader *reader);

static void read_flags(Reader *reader) {
  for (bool on = true; !strchr(":)", *reader->at); reader->at++) {
    if (*reader->at == 'i') reader->flags.ignore_case = on;
    if (*reader->at == 's') reader->flags.dot_matches_newline = on;
    if (*reader->at == 'm') reader->flags.multiline = on;
    if (*reader->at == '-') on = false;
  }
}

static const Node *read_group(Reader *reader) {
  Flags outer = reader->flags;
  if (take(reader, "?")) {
    read_flags(reader);
    /* Flags on their own last to the end of the enclosing group. */
    if (*reader->at++ == ')') return make_node(reader, (Node){.kind = NODE_EMPTY});
  }
  if (++reader->depth > MAX_GROUP_DEPTH) return give_up(reader);
  const Node *inner = read_alternatives(reader);
  reader->depth--;
  reader->flags = outer;
  take(reader, ")");
  return inner;
}

static const Node *read_atom(Reader *reader) {
  if (take(reader, "(")) return read_group(reader);
  if (*reader->at == '[') return read_bracket(reader);
  if (*reader->at == '.') return read_class(reader, 1);
  if (g_ascii_isalnum(*reader->at) || g_str_has_prefix(reader->at, "\\x"))
    return read_literal(reader);
  return read_assertion(reader);
}

static int read_count(Reader *reader) {
  return (int)strtol(reader->at, (char **)&reader->at, 10);
}

static const Node *read_repetition(Reader *reader) {
  Node repeat = {NODE_REPEAT, .left = read_atom(reader)};
  if (!take(reader, "{")) return repeat.left;
  repeat.least = read_count(reader);
  take(reader, ",");
  repeat.most = *reader->at == '}' ? UNBOUNDED : read_count(reader);
  take(reader, "}");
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
  return add_state(states, (AutomatonState){STATE_FORK, next, .other = other});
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
  case NODE_SET: return add_state(states, (AutomatonState){STATE_READ, next, .set = node->set});
  case NODE_ASSERT:
    return add_state(states, (AutomatonState){STATE_ASSERT, next, .places = node->places});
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
  g_auto(Problem) invalid = {0};
  Translation translation;
  bool valid = pattern_translate(pattern, length, &translation, &invalid);
  Reader reader = {.arena = arena, .at = valid ? translation.text->str : "", .failed = !valid};
  const Node *root = read_alternatives(&reader);
  translation_clear(&translation);
  if (reader.failed) return NULL;
  g_autoptr(GArray) states = g_array_new(false, false, sizeof(AutomatonState));
  uint32_t start = build(states, root, add_state(states, (AutomatonState){.kind = STATE_ACCEPT}));
  if (states->len > MAX_STATES) return NULL;
  Automaton automaton = {arena_copy(arena, states->data, states->len * sizeof(AutomatonState)),
                         states->len, start, reader.sees_neighbours};
  return arena_copy(arena, &automaton, sizeof automaton);
}
