#include "rules/diff/strings/language.h"

#include "sim/base/pool.h"

#include <string.h>

enum { MAX_STATES = 6000, MAX_LAYERS = 12000, MAX_STEPS = 60 * 1000 * 1000 };
enum { BMP_MAX = 0xFFFF };

static const char READABLE[] = "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
                               "-_.@+:!#$%&'()*,;<=>?[]^`{|}~ \"\\/\n\t";
enum { READABLE_COUNT = sizeof READABLE - 1, ALPHABET_COUNT = 26 };

/*
 * A letter stands for all the characters that no pattern tells apart. Layer k holds, for each
 * state, whether exactly k more units can lead to acceptance. Layers repeat from `cycle_start` on.
 */
struct Language {
  riffle_pool *pool;
  GArray *letters; /* uint32_t: one code point of each */
  size_t readable_letter[READABLE_COUNT];
  GArray *moves; /* uint32_t: the next state, at state * letters + letter */
  GPtrArray *layers;
  size_t cycle_start;
  bool sees_neighbours; /* as one of its automata does */
};

/* The automata side by side: a position is a state of one of them, under one numbering. */
typedef struct Product {
  const Requirement *requirements;
  size_t count;
  GArray *positions; /* AutomatonState */
  uint32_t *seen;    /* for each position, the last closure that reached it */
  uint32_t closures;
  size_t steps;
  GPtrArray *states;   /* blobs of ascending positions, then the Neighbour just read */
  GHashTable *numbers; /* blob to its index in `states` */
} Product;

static uint32_t letter_at(const Language *language, size_t index) {
  return g_array_index(language->letters, uint32_t, index);
}

static size_t width_of(uint32_t code_point) {
  return code_point > BMP_MAX ? 2 : 1;
}

static Neighbour neighbour_of(const Language *language, uint32_t code_point) {
  if (!language->sees_neighbours || code_point > 'z') return NEIGHBOUR_OTHER;
  if (code_point == '\n') return NEIGHBOUR_NEWLINE;
  return code_point == '_' || g_ascii_isalnum(code_point) ? NEIGHBOUR_WORD : NEIGHBOUR_OTHER;
}

static int compare_numbers(const void *a, const void *b) {
  return (int)*(const uint32_t *)a - (int)*(const uint32_t *)b;
}

static GArray *numbers_new(void) {
  return g_array_new(false, false, sizeof(uint32_t));
}

static size_t find_letter(Language *language, GPtrArray *sets, GPtrArray *signatures,
                          uint32_t code_point) {
  g_autofree uint8_t *bits = g_malloc(sets->len + 1);
  for (guint i = 0; i < sets->len; i++) bits[i] = character_set_has(sets->pdata[i], code_point);
  bits[sets->len] =
      (uint8_t)(width_of(code_point) * NEIGHBOUR_COUNT + neighbour_of(language, code_point));
  const void *signature = pool_blob(language->pool, bits, sets->len + 1);
  guint index = signatures->len;
  if (g_ptr_array_find(signatures, signature, &index)) return index;
  g_ptr_array_add(signatures, (void *)signature);
  g_array_append_val(language->letters, code_point);
  return signatures->len - 1;
}

static void choose_letters(Language *language, const Product *product) {
  g_autoptr(GPtrArray) sets = g_ptr_array_new();
  g_autoptr(GPtrArray) signatures = g_ptr_array_new();
  for (guint i = 0; i < product->positions->len; i++) {
    const CharacterSet *set = g_array_index(product->positions, AutomatonState, i).set;
    if (set && !g_ptr_array_find(sets, set, NULL)) g_ptr_array_add(sets, (void *)set);
  }
  for (size_t i = 0; i < READABLE_COUNT; i++)
    language->readable_letter[i] = find_letter(language, sets, signatures, (uint32_t)READABLE[i]);
  /* These come first, as their classes are the same in the emulator's older Unicode. */
  for (const char *at = "éÉαΩжЖ中٣½€—\u0301😈𝐚𝐀𠀀"; *at; at = g_utf8_next_char(at))
    find_letter(language, sets, signatures, g_utf8_get_char(at));
  /* Every run of like characters starts at one of these, or at the edge of a range. */
  static const uint32_t EDGES[] = {1, '\n' + 1, SURROGATE_LAST + 1, BMP_MAX + 1, 0};
  for (size_t i = 0; i < G_N_ELEMENTS(EDGES); i++)
    find_letter(language, sets, signatures, EDGES[i]);
  for (guint i = 0; i < sets->len; i++) {
    const CharacterSet *set = sets->pdata[i];
    for (size_t j = 0; j < 2 * set->count; j++) {
      uint32_t edge = j % 2 ? set->ranges[j / 2].last + 1 : set->ranges[j / 2].first;
      if (edge <= CODE_POINT_MAX && (edge < SURROGATE_FIRST || edge > SURROGATE_LAST))
        find_letter(language, sets, signatures, edge);
    }
  }
}

/* Replaces `pending` by the positions it reaches without reading, if it is at `place`. */
static void close_over(Product *product, GArray *pending, uint32_t place) {
  product->closures++;
  guint kept = 0;
  for (guint i = 0; i < pending->len; i++, product->steps++) {
    uint32_t position = g_array_index(pending, uint32_t, i);
    if (product->seen[position] == product->closures) continue;
    product->seen[position] = product->closures;
    AutomatonState state = g_array_index(product->positions, AutomatonState, position);
    if (state.kind == STATE_FORK) g_array_append_val(pending, state.other);
    if (state.kind == STATE_FORK || state.places & place)
      g_array_append_val(pending, state.next);
    else
      g_array_index(pending, uint32_t, kept++) = position;
  }
  g_array_set_size(pending, kept);
  g_array_sort(pending, compare_numbers);
}

/* The positions that `state` reaches without reading, given what comes next. */
static GArray *positions_of_new(Product *product, size_t state, Neighbour after) {
  const uint32_t *blob = product->states->pdata[state];
  guint count = (guint)(blob_size(blob) / sizeof *blob) - 1;
  GArray *positions = g_array_append_vals(numbers_new(), blob, count);
  close_over(product, positions, PLACE(blob[count], after));
  return positions;
}

/* Assertions stay unpassed in a state, since they may depend on the next character. */
static uint32_t number_state(Language *language, Product *product, GArray *positions,
                             uint32_t before) {
  close_over(product, positions, 0);
  g_array_append_val(positions, before);
  void *blob = (void *)pool_blob(language->pool, positions->data, positions->len * sizeof before);
  /* The start is never entered again, since only it has nothing before it. So 0 is "not found". */
  guint number = GPOINTER_TO_UINT(g_hash_table_lookup(product->numbers, blob));
  if (number) return number;
  g_hash_table_insert(product->numbers, blob, GUINT_TO_POINTER(product->states->len));
  g_ptr_array_add(product->states, blob);
  return product->states->len - 1;
}

static bool accepts(Product *product, size_t state) {
  g_array_unref(positions_of_new(product, state, NEIGHBOUR_NONE));
  /* An automaton accepts in its first state. */
  for (size_t i = 0, first = 0; i < product->count; i++) {
    if ((product->seen[first] == product->closures) != product->requirements[i].matches)
      return false;
    first += product->requirements[i].automaton->count;
  }
  return true;
}

static uint32_t move(Language *language, Product *product, const GArray *from, uint32_t letter) {
  g_autoptr(GArray) reached = numbers_new();
  for (guint i = 0; i < from->len; i++, product->steps++) {
    AutomatonState state =
        g_array_index(product->positions, AutomatonState, g_array_index(from, uint32_t, i));
    if (state.set && character_set_has(state.set, letter)) g_array_append_val(reached, state.next);
  }
  return number_state(language, product, reached, neighbour_of(language, letter));
}

static bool explore(Language *language, Product *product, GArray *starts) {
  number_state(language, product, starts, NEIGHBOUR_NONE);
  for (guint state = 0; state < product->states->len; state++) {
    if (product->states->len > MAX_STATES || product->steps > MAX_STEPS) return false;
    GArray *from[NEIGHBOUR_COUNT] = {0};
    for (guint i = 0; i < language->letters->len; i++) {
      uint32_t letter = letter_at(language, i);
      Neighbour after = neighbour_of(language, letter);
      if (!from[after]) from[after] = positions_of_new(product, state, after);
      uint32_t next = move(language, product, from[after], letter);
      g_array_append_val(language->moves, next);
    }
    for (Neighbour after = 0; after < NEIGHBOUR_COUNT; after++)
      g_clear_pointer(&from[after], g_array_unref);
  }
  return true;
}

static bool can_finish(const Language *language, size_t state, size_t units) {
  if (units >= language->layers->len)
    units = language->cycle_start +
            (units - language->cycle_start) % (language->layers->len - language->cycle_start);
  return ((const uint8_t *)language->layers->pdata[units])[state] & 1U;
}

static uint32_t next_state(const Language *language, size_t state, size_t letter) {
  return g_array_index(language->moves, uint32_t, state * language->letters->len + letter);
}

static bool can_take(const Language *language, size_t state, size_t letter, size_t units) {
  size_t width = width_of(letter_at(language, letter));
  return width <= units && can_finish(language, next_state(language, state, letter), units - width);
}

/* Bit 1 of a layer repeats the layer before, so that a layer alone decides all that follow. */
static bool add_layers(Language *language, Product *product) {
  size_t count = product->states->len;
  g_autofree uint8_t *layer = g_malloc0(count);
  for (size_t units = 0; units < MAX_LAYERS && product->steps < MAX_STEPS; units++) {
    for (size_t state = 0; state < count; state++) {
      bool can = units == 0 && accepts(product, state);
      for (size_t letter = 0; !can && letter < language->letters->len; letter++, product->steps++)
        can = can_take(language, state, letter, units);
      layer[state] = (uint8_t)((layer[state] & 1U) << 1U | can);
    }
    const void *blob = pool_blob(language->pool, layer, count);
    guint earlier = 0;
    if (g_ptr_array_find(language->layers, blob, &earlier)) {
      language->cycle_start = earlier;
      return true;
    }
    g_ptr_array_add(language->layers, (void *)blob);
  }
  return false;
}

Language *language_new(const Requirement *requirements, size_t count) {
  g_autoptr(Language) language = g_new0(Language, 1);
  *language = (Language){.pool = riffle_pool_new(),
                         .letters = numbers_new(),
                         .moves = numbers_new(),
                         .layers = g_ptr_array_new()};
  g_autoptr(GArray) positions = g_array_new(false, false, sizeof(AutomatonState));
  g_autoptr(GArray) starts = numbers_new();
  for (size_t i = 0; i < count; i++) {
    const Automaton *automaton = requirements[i].automaton;
    language->sees_neighbours |= automaton->sees_neighbours;
    uint32_t first = positions->len;
    uint32_t start = first + automaton->start;
    g_array_append_val(starts, start);
    for (size_t j = 0; j < automaton->count; j++) {
      AutomatonState state = automaton->states[j];
      state.next += first;
      state.other += first;
      g_array_append_val(positions, state);
    }
  }
  g_autofree uint32_t *seen = g_new0(uint32_t, positions->len + 1);
  g_autoptr(GPtrArray) states = g_ptr_array_new();
  g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
  Product product = {requirements, count, positions, seen, .states = states, .numbers = numbers};
  choose_letters(language, &product);
  bool built = explore(language, &product, starts) && add_layers(language, &product);
  return built ? g_steal_pointer(&language) : NULL;
}

void language_free(Language *language) {
  riffle_pool_free(language->pool);
  g_array_unref(language->letters);
  g_array_unref(language->moves);
  g_ptr_array_unref(language->layers);
  g_free(language);
}

int64_t language_nearest_length(const Language *language, int64_t length, int step) {
  int64_t layers = language->layers->len;
  for (int64_t tried = 0; length >= 0; tried++, length += step) {
    if (tried == layers) {
      /* A whole cycle had no member, so only the lengths before the cycle are left. */
      if (step > 0) break;
      length = MIN(length, layers);
    }
    if (can_finish(language, 0, (size_t)length)) return length;
  }
  return LANGUAGE_NO_LENGTH;
}

GString *language_sample_new(const Language *language, int64_t length, unsigned variant) {
  GString *sample = g_string_new(NULL);
  size_t state = 0;
  for (size_t units = (size_t)length; units > 0;) {
    size_t letter = 0;
    while (!can_take(language, state, letter, units)) letter++;
    uint32_t character = letter_at(language, letter);
    for (size_t i = 0; i < READABLE_COUNT; i++) {
      size_t pick = i < ALPHABET_COUNT ? (i + variant) % ALPHABET_COUNT : i;
      if (!can_take(language, state, language->readable_letter[pick], units)) continue;
      letter = language->readable_letter[pick];
      character = (uint32_t)READABLE[pick];
      break;
    }
    g_string_append_unichar(sample, character);
    state = next_state(language, state, letter);
    units -= width_of(character);
  }
  return sample;
}
