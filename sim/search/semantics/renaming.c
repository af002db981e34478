#include "sim/search/semantics/renaming.h"

#include "sim/search/semantics/changes.h"
#include "sim/stores/store.h"

#include <inttypes.h>
#include <string.h>

#define PIECE_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS
#define WORD_CHARACTERS PIECE_CHARACTERS "-_"
#define BASE64_CHARACTERS PIECE_CHARACTERS "+/"

/* A word is taken for an id only if it is too long to be an amount or a choice of a few. */
enum { SHORTEST_MIXED_ID = 6, SHORTEST_ID = 16, SHORTEST_LABEL = 3, MAX_STEPS = 10000000 };

struct Renaming {
  riffle_pool *pool;
  GHashTable *seen[ID_SUPPLIES]; /* sets of the words, their pieces, numbers and forms */
};

Renaming *renaming_new(riffle_pool *pool) {
  Renaming *renaming = g_new0(Renaming, 1);
  renaming->pool = pool;
  return renaming;
}

void renaming_free(Renaming *renaming) {
  for (size_t i = 0; i < ID_SUPPLIES; i++) g_clear_pointer(&renaming->seen[i], g_hash_table_unref);
  g_free(renaming);
}

/* Words -------------------------------------------------------------------------------------- */

/* The text of a value that may hold an id, or NULL. */
static const char *text_of(riffle_pool *pool, const riffle_value *value) {
  if (value->type == RIFFLE_INTEGER) return riffle_format(pool, "%" PRId64, value->integer)->text;
  const bool is_text = value->type == RIFFLE_STRING || value->type == RIFFLE_REFERENCE;
  return is_text && strlen(value->text) == value->length ? value->text : NULL;
}

/* The word with # for each of its numbers, as INV# is the form of INV12. */
static char *form_new(const char *word, size_t length) {
  GString *form = g_string_new(NULL);
  for (size_t i = 0; i < length; i++) {
    if (!g_ascii_isdigit(word[i]))
      g_string_append_c(form, word[i]);
    else if (i == 0 || !g_ascii_isdigit(word[i - 1]))
      g_string_append_c(form, '#');
  }
  return g_string_free(form, false);
}

static void note_runs(GHashTable *seen, const char *text, const char *characters,
                      char *(*copy)(const char *, size_t)) {
  while (text && *(text += strcspn(text, characters))) {
    const size_t length = strspn(text, characters);
    g_hash_table_add(seen, copy(text, length));
    text += length;
  }
}

void renaming_note(Renaming *renaming, IdSupply supply, const riffle_value *value) {
  GHashTable **seen = &renaming->seen[supply];
  if (!*seen) *seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  const char *text = text_of(renaming->pool, value);
  note_runs(*seen, text, WORD_CHARACTERS, g_strndup);
  note_runs(*seen, text, PIECE_CHARACTERS, g_strndup);
  note_runs(*seen, text, G_CSET_DIGITS, g_strndup);
  note_runs(*seen, text, WORD_CHARACTERS, form_new);
  for (size_t i = 0; value->type == RIFFLE_LIST && i < value->length; i++)
    renaming_note(renaming, supply, value->items[i]);
  for (size_t i = 0; value->type == RIFFLE_MAP && i < value->length; i++) {
    renaming_note(renaming, supply, value->fields[i].key);
    renaming_note(renaming, supply, value->fields[i].value);
  }
}

static bool is_number(const char *word) {
  return *word && !word[strspn(word, G_CSET_DIGITS)];
}

static bool looks_random(const char *word) {
  const size_t length = strlen(word);
  return !is_number(word) &&
         (length >= SHORTEST_ID || (length >= SHORTEST_MIXED_ID && strpbrk(word, G_CSET_DIGITS)));
}

static bool is_missing(const Renaming *renaming, IdSupply supply, const char *word) {
  return renaming->seen[supply] && !g_hash_table_contains(renaming->seen[supply], word);
}

static bool is_constant(const Renaming *renaming, const char *word) {
  return !is_missing(renaming, IDS_USUAL, word) &&
         !is_missing(renaming, IDS_OF_STORE_MOVED, word) &&
         !is_missing(renaming, IDS_ALL_MOVED, word);
}

static bool is_label(const Renaming *renaming, const char *piece, size_t length) {
  g_autofree char *text = g_strndup(piece, length);
  return length >= SHORTEST_LABEL && !strpbrk(text, G_CSET_DIGITS) && is_constant(renaming, text);
}

/* Whether a pattern's word is fixed text around numbers, of which a sequence gave at least one. */
static bool is_numbered(const Renaming *renaming, const char *word) {
  if (is_number(word) || !is_missing(renaming, IDS_USUAL, word)) return false;
  bool has_moved = false;
  for (const char *at = word; *(at += strcspn(at, G_CSET_DIGITS)); at += strspn(at, G_CSET_DIGITS))
    has_moved |= g_ascii_strtoull(at, NULL, 10) > STORE_ID_GAP;
  g_autofree char *form = form_new(word, strlen(word));
  return has_moved && !is_missing(renaming, IDS_USUAL, form);
}

/* The generated part of a pattern's word, or NULL. `before` and `after` count what is around it. */
static char *id_in_new(const Renaming *renaming, const char *word, size_t *before, size_t *after) {
  if (is_constant(renaming, word) || (is_number(word) && strlen(word) < SHORTEST_MIXED_ID))
    return NULL;
  const char *start = word;
  const char *end = word + strlen(word);
  for (size_t length;
       start + (length = strcspn(start, "-_")) < end && is_label(renaming, start, length);)
    start += length + 1;
  for (const char *at = end - 1; at > start; at--) {
    if (!strchr("-_", *at)) continue;
    if (!is_label(renaming, at + 1, (size_t)(end - at - 1))) break;
    end = at;
  }
  *before = (size_t)(start - word);
  *after = strlen(end);
  g_autofree char *id = g_strndup(start, (size_t)(end - start));
  return is_missing(renaming, IDS_USUAL, word) || looks_random(id) ? g_steal_pointer(&id) : NULL;
}

/* Fitting ------------------------------------------------------------------------------------ */

typedef struct Fit {
  const Renaming *renaming;
  GPtrArray *pattern, *facts; /* those before `done` are paired off */
  GHashTable *bound;          /* each id of the pattern to its new name, and the other way round */
  GPtrArray *trail;           /* the keys of `bound`, oldest first */
  size_t steps;
} Fit;

static void unbind_to(Fit *fit, guint length) {
  while (fit->trail->len > length)
    g_hash_table_remove(fit->bound, g_ptr_array_steal_index(fit->trail, fit->trail->len - 1));
}

/* Random words of one kind vary a little in length. One that lacks a whole id has lost it. */
static bool may_rename(const Renaming *renaming, const char *id, const char *name) {
  if (is_number(id) || is_number(name)) return is_number(id) && is_number(name);
  if (is_constant(renaming, name) || (looks_random(id) && !looks_random(name))) return false;
  return MAX(strlen(id), strlen(name)) - MIN(strlen(id), strlen(name)) < SHORTEST_MIXED_ID;
}

/* Two sequences may give the same number, but one never does. */
static bool bind_id(Fit *fit, const char *id, const char *name) {
  riffle_pool *pool = fit->renaming->pool;
  if (!may_rename(fit->renaming, id, name)) return false;
  const uint64_t family =
      is_number(id) ? g_ascii_strtoull(id, NULL, 10) / STORE_ID_GAP : UINT64_MAX;
  const void *from = riffle_string(pool, id + strspn(id, "0"));
  const void *to = riffle_format(pool, "%" PRIu64 " %s", family, name + strspn(name, "0"));
  const void *known = g_hash_table_lookup(fit->bound, from);
  if (known || g_hash_table_contains(fit->bound, to)) return known == to;
  g_hash_table_insert(fit->bound, (void *)from, (void *)to);
  g_hash_table_insert(fit->bound, (void *)to, (void *)from);
  g_ptr_array_add(fit->trail, (void *)from);
  g_ptr_array_add(fit->trail, (void *)to);
  return true;
}

static bool fit_text(Fit *fit, const char *pattern, const char *text, const char *characters);

static bool fit_word(Fit *fit, const char *pattern, const char *word) {
  if (is_numbered(fit->renaming, pattern)) return fit_text(fit, pattern, word, G_CSET_DIGITS);
  size_t before = 0;
  size_t after = 0;
  g_autofree char *id = id_in_new(fit->renaming, pattern, &before, &after);
  if (!id) return g_str_equal(pattern, word);
  if (strlen(word) <= before + after || strncmp(pattern, word, before) != 0 ||
      !g_str_has_suffix(word, pattern + strlen(pattern) - after))
    return false;
  g_autofree char *name = g_strndup(word + before, strlen(word) - before - after);
  return bind_id(fit, id, name);
}

/* The length of the random bytes in base64 with which a text begins, or 0. A path is none. */
static size_t base64_length(const Renaming *renaming, const char *text) {
  const size_t length = strspn(text, BASE64_CHARACTERS);
  if (length < SHORTEST_ID || (length + strspn(text + length, "=")) % 4 != 0) return 0;
  g_autofree char *token = g_strndup(text, length);
  g_auto(GStrv) pieces = g_strsplit_set(token, "+/", -1);
  for (GStrv piece = pieces; *piece; piece++) {
    if (is_constant(renaming, *piece) || is_numbered(renaming, *piece) ||
        (is_number(*piece) && strlen(*piece) >= SHORTEST_MIXED_ID))
      return 0;
  }
  return length;
}

/* The length of the two texts' tokens in base64, if a + or a / keeps one from being a word. */
static size_t split_token_length(const Renaming *renaming, const char *pattern, const char *text) {
  const size_t length = strspn(pattern, BASE64_CHARACTERS);
  if (strcspn(pattern, "+/") >= length && strcspn(text, "+/") >= length) return 0;
  return base64_length(renaming, pattern) == length && base64_length(renaming, text) == length
             ? length
             : 0;
}

/* Runs of `characters` are fitted as words, and all between them must be equal. */
static bool fit_text(Fit *fit, const char *pattern, const char *text, const char *characters) {
  while (*pattern && *text) {
    const size_t token = split_token_length(fit->renaming, pattern, text);
    const size_t lengths[] = {token ? token : strspn(pattern, characters),
                              token ? token : strspn(text, characters)};
    if (!lengths[0]) {
      if (*pattern++ != *text++) return false;
      continue;
    }
    g_autofree char *wanted = g_strndup(pattern, lengths[0]);
    g_autofree char *word = g_strndup(text, lengths[1]);
    if (!(token ? bind_id : fit_word)(fit, wanted, word)) return false;
    pattern += lengths[0];
    text += lengths[1];
  }
  return !*pattern && !*text;
}

static bool fit_value(Fit *fit, const riffle_value *pattern, const riffle_value *value);

/* A key may be an id, and so sort elsewhere. */
static bool fit_map(Fit *fit, const riffle_value *pattern, const riffle_value *map) {
  for (size_t i = 0; i < pattern->length; i++) {
    const guint mark = fit->trail->len;
    size_t j = 0;
    for (; j < map->length; j++) {
      const riffle_field *field = &map->fields[(i + j) % map->length];
      const bool has_key = fit_value(fit, pattern->fields[i].key, field->key);
      if (has_key && fit_value(fit, pattern->fields[i].value, field->value)) break;
      if (has_key && fit->trail->len == mark) return false;
      unbind_to(fit, mark);
    }
    if (j == map->length) return false;
  }
  return true;
}

static bool fit_value(Fit *fit, const riffle_value *pattern, const riffle_value *value) {
  fit->steps++;
  if (pattern->type != value->type) return false;
  const char *wanted = text_of(fit->renaming->pool, pattern);
  const char *text = text_of(fit->renaming->pool, value);
  if (wanted && text) return fit_text(fit, wanted, text, WORD_CHARACTERS);
  if (pattern->type != RIFFLE_LIST && pattern->type != RIFFLE_MAP) return pattern == value;
  if (pattern->length != value->length) return false;
  if (pattern->type == RIFFLE_MAP) return fit_map(fit, pattern, value);
  for (size_t i = 0; i < pattern->length; i++) {
    if (!fit_value(fit, pattern->items[i], value->items[i])) return false;
  }
  return true;
}

static void swap(GPtrArray *items, guint a, guint b) {
  void *first = items->pdata[a];
  items->pdata[a] = items->pdata[b];
  items->pdata[b] = first;
}

static bool text_has_id(const Fit *fit, const char *text, const char *characters, bool bound) {
  for (size_t length = 0; text && *(text += strcspn(text, characters)); text += length) {
    g_autofree char *word = g_strndup(text, length = strspn(text, characters));
    if (is_numbered(fit->renaming, word)) {
      if (text_has_id(fit, word, G_CSET_DIGITS, bound)) return true;
      continue;
    }
    g_autofree char *id = id_in_new(fit->renaming, word, &(size_t){0}, &(size_t){0});
    if (id && (!bound || g_hash_table_contains(
                             fit->bound, riffle_string(fit->renaming->pool, id + strspn(id, "0")))))
      return true;
  }
  return false;
}

/* Whether the value has an id at all, or with `bound` one that has been given its new name. */
static bool has_id(const Fit *fit, const riffle_value *value, bool bound) {
  if (text_has_id(fit, text_of(fit->renaming->pool, value), WORD_CHARACTERS, bound)) return true;
  for (size_t i = 0; value->type == RIFFLE_LIST && i < value->length; i++) {
    if (has_id(fit, value->items[i], bound)) return true;
  }
  for (size_t i = 0; value->type == RIFFLE_MAP && i < value->length; i++) {
    if (has_id(fit, value->fields[i].key, bound) || has_id(fit, value->fields[i].value, bound))
      return true;
  }
  return false;
}

/*
 * Pairs off the pattern's fact at `done`, and then all that ids connect with it. Returns how many
 * are then done, or 0. Facts that share no id are independent, so no choice here is ever undone for
 * their sake.
 */
static guint fit_connected(Fit *fit, guint done) {
  const guint mark = fit->trail->len;
  for (guint i = done; i < fit->facts->len && fit->steps < MAX_STEPS; i++) {
    if (fit_value(fit, fit->pattern->pdata[done], fit->facts->pdata[i])) {
      guint next = done + 1;
      while (next < fit->pattern->len && !has_id(fit, fit->pattern->pdata[next], true)) next++;
      swap(fit->facts, done, i);
      if (next == fit->pattern->len) return done + 1;
      swap(fit->pattern, done + 1, next);
      g_autoptr(GPtrArray) order = g_ptr_array_copy(fit->facts, NULL, NULL);
      const guint reached = fit_connected(fit, done + 1);
      if (reached) return reached;
      memcpy(fit->facts->pdata, order->pdata, order->len * sizeof *order->pdata);
      swap(fit->facts, done, i);
    }
    unbind_to(fit, mark);
  }
  return 0;
}

bool renaming_fits(const Renaming *renaming, GPtrArray *pattern, GPtrArray *facts) {
  if (pattern->len != facts->len) return false;
  g_autoptr(GHashTable) bound = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) trail = g_ptr_array_new();
  g_autoptr(GPtrArray) plain = g_ptr_array_new();
  Fit fit = {renaming, pattern, facts, bound, trail, 0};
  for (guint i = pattern->len; i-- > 0;) {
    if (!has_id(&fit, pattern->pdata[i], false))
      g_ptr_array_add(plain, g_ptr_array_steal_index_fast(pattern, i));
  }
  facts_cancel(plain, facts);
  if (plain->len) return false;
  for (guint done = 0; done < pattern->len;) {
    done = fit_connected(&fit, done);
    if (!done) return false;
  }
  return true;
}
