#include "sim/stores/firestore/triggers.h"

#include "sim/base/pool.h"
#include "sim/stores/store.h"

#include <inttypes.h>
#include <string.h>

typedef enum PartKind { PART_LITERAL, PART_ONE, PART_MANY } PartKind;

typedef struct Part {
  PartKind kind;
  const char *text; /* the literal, or the parameter's name, or NULL */
} Part;

typedef struct Pattern {
  Part *segments;
  size_t count;
  bool stretches; /* one segment stands for any number */
} Pattern;

struct Triggers {
  riffle_pool *pool;
  Pattern *patterns;
  size_t count;
};

static bool parse_segment(Arena *arena, const char *text, Part *segment) {
  const char *stars = text;
  if (*text == '{' && g_str_has_suffix(text, "}")) {
    char *name = arena_copy(arena, text + 1, strlen(text) - 2);
    char *equals = strchr(name, '=');
    stars = equals ? equals + 1 : "*";
    if (equals) *equals = '\0';
    if (!*name || strpbrk(name, "{}* ")) return false;
    segment->text = name;
  } else if (!strpbrk(text, "{}*")) {
    segment->text = arena_copy(arena, text, strlen(text));
    return *text != '\0';
  }
  segment->kind = g_str_equal(stars, "**") ? PART_MANY : PART_ONE;
  return segment->kind == PART_MANY || g_str_equal(stars, "*");
}

static bool repeats_a_name(const Pattern *pattern, const Part *segment) {
  for (const Part *earlier = pattern->segments; earlier < segment; earlier++) {
    if (earlier->kind != PART_LITERAL && g_strcmp0(earlier->text, segment->text) == 0)
      return segment->kind != PART_LITERAL && segment->text;
  }
  return false;
}

/* Returns what is wrong with the pattern, or NULL. */
static const char *parse_pattern(Arena *arena, const char *text, Pattern *pattern) {
  g_auto(GStrv) parts = g_strsplit(text + (*text == '/'), "/", -1);
  pattern->count = g_strv_length(parts);
  pattern->segments = ARENA_NEW(arena, Part, pattern->count);
  for (size_t i = 0; i < pattern->count; i++) {
    Part *segment = &pattern->segments[i];
    if (!parse_segment(arena, parts[i], segment))
      return "each segment must be an id, {name} or {name=**}";
    if (repeats_a_name(pattern, segment)) return "two wildcards have the same name";
    if (segment->kind != PART_MANY) continue;
    if (pattern->stretches) return "only one wildcard may be **";
    pattern->stretches = true;
  }
  bool names_documents = pattern->stretches || (pattern->count > 0 && pattern->count % 2 == 0);
  return names_documents ? NULL : "it must name documents, as \"waves/{id}\" does";
}

const Triggers *triggers_parse(riffle_pool *pool, const char *const *patterns, size_t count,
                               Problem *problem) {
  Arena *arena = pool_arena(pool);
  Triggers *triggers = ARENA_NEW(arena, Triggers, 1);
  *triggers = (Triggers){pool, ARENA_NEW(arena, Pattern, count), count};
  for (size_t i = 0; i < count; i++) {
    const char *fault = parse_pattern(arena, patterns[i], &triggers->patterns[i]);
    if (!fault) continue;
    problem_set(problem, "malformed trigger pattern '%s': %s", patterns[i], fault);
    return NULL;
  }
  return triggers;
}

/* What the wildcards stand for, or NULL if the path does not match. */
static const riffle_value *match(riffle_pool *pool, const Pattern *pattern, char **parts) {
  size_t count = g_strv_length(parts);
  if (pattern->stretches ? count + 1 < pattern->count : count != pattern->count) return NULL;
  const riffle_value *params = riffle_map(pool, NULL, 0);
  for (size_t i = 0; i < pattern->count; i++) {
    const Part *segment = &pattern->segments[i];
    size_t width = segment->kind == PART_MANY ? count + 1 - pattern->count : 1;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t n = 0; n < width; n++) g_string_append_printf(text, n ? "/%s" : "%s", *parts++);
    if (segment->kind == PART_LITERAL) {
      if (!g_str_equal(segment->text, text->str)) return NULL;
    } else if (segment->text) {
      riffle_entry entry = {segment->text, riffle_string(pool, text->str)};
      params = riffle_with(pool, params, &entry, 1);
    }
  }
  return params;
}

bool triggers_fire(const Triggers *triggers, DocumentChange change, int64_t serial,
                   GArray *events) {
  if (triggers->count == 0) return false;
  riffle_pool *pool = triggers->pool;
  g_auto(GStrv) parts = g_strsplit(change.path->text, "/", -1);
  guint earlier = events->len;
  for (size_t i = 0; i < triggers->count; i++) {
    const riffle_value *params = match(pool, &triggers->patterns[i], parts);
    if (!params) continue;
    /* Handlers use the id as a document id, so it cannot hold the path itself. */
    const riffle_value *id =
        riffle_format(pool, "%016" PRIx64 "-%" PRId64, change.path->hash, serial);
    StoreEvent event = {i,
                        RIFFLE_MAP_OF(pool, {"id", id}, {"path", change.path}, {"params", params},
                                      {"before", change.before}, {"after", change.after})};
    g_array_append_val(events, event);
  }
  return events->len > earlier;
}
