#include "rules/diff/edits.h"

#include "rules/eval/rule_value.h"
#include "sim/base/pool.h"

#include <string.h>

typedef struct File {
  const Ruleset *ruleset;
  Grant *grants;           /* at Allow.id * METHOD_COUNT + method */
  GHashTable *methods;     /* from the digest of a grant to the methods that it has here */
  GHashTable *forms;       /* those that have an allow */
  GPtrArray *allows;       /* all that a request can reach */
  GPtrArray *roaming;      /* those of them that have no one top collection */
  GHashTable *collections; /* from a top collection to an array of the rest */
  GHashTable *texts;       /* of its functions, as pooled strings */
} File;

struct Edits {
  riffle_pool *pool;
  File files[SIDE_COUNT];
  GPtrArray *forms;
  GPtrArray *matches; /* one for each form */
  unsigned traits;    /* those that count for every cell */
  Cell cell;
};

size_t match_prefix_length(const Match *match) {
  size_t length = 0;
  while (length < match->segment_count && match->segments[length].kind != SEGMENT_RECURSIVE)
    length++;
  return length;
}

bool match_is_recursive(const Match *match) {
  return match_prefix_length(match) < match->segment_count;
}

static Span span_of_function(const Function *function) {
  return (Span){function->span.start, function->result->span.end, function->span.line};
}

static const void *function_text(const Edits *edits, const File *file, const Function *function) {
  g_autoptr(GString) text = g_string_new(NULL);
  ruleset_append_source(text, file->ruleset, span_of_function(function));
  return riffle_string(edits->pool, text->str);
}

const char *match_collection(const Match *match) {
  if (match_prefix_length(match) <= RULE_DOCUMENTS_ROOT_SEGMENTS) return NULL;
  const Segment *segment = &match->segments[RULE_DOCUMENTS_ROOT_SEGMENTS];
  return segment->kind == SEGMENT_LITERAL ? segment->text : NULL;
}

bool grant_is_refusal(const Grant *grant) {
  const Expr *condition = grant->allow->condition;
  return condition && condition->literal == riffle_boolean(false);
}

bool grants_may_hold(const GPtrArray *grants) {
  for (guint i = 0; i < grants->len; i++) {
    if (!grant_is_refusal(grants->pdata[i])) return true;
  }
  return false;
}

/* Reading the files --------------------------------------------------------------------------- */

static void index_allow(File *file, const Allow *allow) {
  const char *collection = match_collection(allow->match);
  GPtrArray *group =
      collection ? g_hash_table_lookup(file->collections, collection) : file->roaming;
  if (!group) g_hash_table_insert(file->collections, (void *)collection, group = g_ptr_array_new());
  g_ptr_array_add(group, (void *)allow);
  g_ptr_array_add(file->allows, (void *)allow);
}

static void read_allow(Edits *edits, Side side, const Allow *allow) {
  File *file = &edits->files[side];
  Digest form = digest_of_match(edits->cell.digesters[side], allow->match);
  Digest condition = digest_of_expr(edits->cell.digesters[side], allow->match, allow->condition);
  /* The version says whether a recursive wildcard can be empty. */
  int version = match_is_recursive(allow->match) ? file->ruleset->version : 0;
  const char *digest =
      riffle_format(edits->pool, "%s %s %d", form.text, condition.text, version)->text;
  for (Method method = 0; method < METHOD_COUNT; method++) {
    if (allow->methods & 1U << method)
      file->grants[allow->id * METHOD_COUNT + method] = (Grant){
          allow, form.text, digest, form.traits | condition.traits, .order = file->allows->len};
  }
  unsigned methods = GPOINTER_TO_UINT(g_hash_table_lookup(file->methods, digest)) | allow->methods;
  g_hash_table_insert(file->methods, (void *)digest, GUINT_TO_POINTER(methods));
  edits->traits |= condition.traits & TRAIT_BINDING;
  index_allow(file, allow);
  bool is_first =
      g_hash_table_add(file->forms, (void *)form.text) &&
      (side == SIDE_NEW || !g_hash_table_contains(edits->files[SIDE_NEW].forms, form.text));
  if (!is_first) return;
  g_ptr_array_add(edits->forms, (void *)form.text);
  g_ptr_array_add(edits->matches, (void *)allow->match);
}

/* In the order in which allows are tried. */
static void read_match(Edits *edits, Side side, const Match *match) {
  for (size_t i = 0; i < match->allow_count; i++) {
    if (match->allows[i]->methods) read_allow(edits, side, match->allows[i]);
  }
  for (size_t i = 0; i < match->match_count; i++) read_match(edits, side, match->matches[i]);
}

static void read_file(Edits *edits, Side side) {
  const Ruleset *ruleset = edits->cell.files[side];
  File *file = &edits->files[side];
  *file = (File){
      ruleset,
      ARENA_NEW(pool_arena(edits->pool), Grant, ruleset->allow_count * METHOD_COUNT),
      g_hash_table_new(NULL, NULL),
      g_hash_table_new(NULL, NULL),
      g_ptr_array_new(),
      g_ptr_array_new(),
      g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
      g_hash_table_new(NULL, NULL)};
  edits->cell.digesters[side] = digester_of(edits->pool, ruleset);
  edits->cell.own[side] = g_ptr_array_new();
  edits->cell.nearby[side] = g_ptr_array_new();
  for (size_t i = 0; i < ruleset->function_count; i++)
    g_hash_table_add(file->texts, (void *)function_text(edits, file, ruleset->functions[i]));
  read_match(edits, side, ruleset->root);
}

Edits *edits_new(const Ruleset *before, const Ruleset *after) {
  Edits *edits = g_new0(Edits, 1);
  *edits = (Edits){.pool = riffle_pool_new(),
                   .forms = g_ptr_array_new(),
                   .matches = g_ptr_array_new(),
                   .cell.files = {before, after}};
  read_file(edits, SIDE_NEW);
  read_file(edits, SIDE_OLD);
  for (Side side = 0; side < SIDE_COUNT; side++) {
    File *file = &edits->files[side];
    for (size_t i = 0; i < file->ruleset->allow_count * METHOD_COUNT; i++) {
      const void *theirs = g_hash_table_lookup(edits->files[!side].methods, file->grants[i].digest);
      file->grants[i].edited = !(GPOINTER_TO_UINT(theirs) & 1U << i % METHOD_COUNT);
    }
  }
  return edits;
}

void edits_free(Edits *edits) {
  for (Side side = 0; side < SIDE_COUNT; side++) {
    File *file = &edits->files[side];
    g_hash_table_unref(file->methods);
    g_hash_table_unref(file->forms);
    g_ptr_array_unref(file->allows);
    g_ptr_array_unref(file->roaming);
    g_hash_table_unref(file->collections);
    g_hash_table_unref(file->texts);
    g_ptr_array_unref(edits->cell.own[side]);
    g_ptr_array_unref(edits->cell.nearby[side]);
  }
  g_ptr_array_unref(edits->forms);
  g_ptr_array_unref(edits->matches);
  riffle_pool_free(edits->pool);
  g_free(edits);
}

/* Cells --------------------------------------------------------------------------------------- */

static bool segments_clash(const Segment *a, const Segment *b) {
  return a->kind == SEGMENT_LITERAL && b->kind == SEGMENT_LITERAL && strcmp(a->text, b->text) != 0;
}

/* False only if no path fits both, going by their lengths and by the segments at either end. */
static bool may_overlap(const Match *a, const Match *b) {
  if ((!match_is_recursive(a) && a->segment_count + match_is_recursive(b) < b->segment_count) ||
      (!match_is_recursive(b) && b->segment_count + match_is_recursive(a) < a->segment_count))
    return false;
  for (int backwards = 0; backwards < 2; backwards++) {
    for (size_t i = 0; i < MIN(a->segment_count, b->segment_count); i++) {
      const Segment *x = &a->segments[backwards ? a->segment_count - 1 - i : i];
      const Segment *y = &b->segments[backwards ? b->segment_count - 1 - i : i];
      if (x->kind == SEGMENT_RECURSIVE || y->kind == SEGMENT_RECURSIVE) break;
      if (segments_clash(x, y)) return false;
    }
  }
  return true;
}

size_t edits_cell_count(const Edits *edits) {
  return (size_t)edits->forms->len * METHOD_COUNT;
}

static const Grant *grant_at(const GPtrArray *grants, guint index) {
  return grants->pdata[index];
}

static int compare_orders(const void *a, const void *b) {
  return (int)(*(const Grant *const *)a)->order - (int)(*(const Grant *const *)b)->order;
}

/* `allows` may be NULL. */
static void add_nearby(Edits *edits, Side side, const GPtrArray *allows) {
  Cell *cell = &edits->cell;
  for (guint i = 0; allows && i < allows->len; i++) {
    const Allow *allow = allows->pdata[i];
    Grant *grant = &edits->files[side].grants[allow->id * METHOD_COUNT + cell->method];
    if (!grant->allow || !may_overlap(allow->match, cell->match)) continue;
    g_ptr_array_add(cell->nearby[side], grant);
    cell->traits |= grant->traits;
  }
}

const Cell *edits_cell(Edits *edits, size_t index) {
  Cell *cell = &edits->cell;
  const char *form = edits->forms->pdata[index / METHOD_COUNT];
  cell->match = edits->matches->pdata[index / METHOD_COUNT];
  cell->method = (Method)(index % METHOD_COUNT);
  cell->is_new = !g_hash_table_contains(edits->files[SIDE_OLD].forms, form);
  cell->traits = edits->traits;
  const char *collection = match_collection(cell->match);
  for (Side side = 0; side < SIDE_COUNT; side++) {
    const File *file = &edits->files[side];
    GPtrArray *nearby = cell->nearby[side];
    g_ptr_array_set_size(cell->own[side], 0);
    g_ptr_array_set_size(nearby, 0);
    add_nearby(edits, side, collection ? file->roaming : file->allows);
    if (collection) add_nearby(edits, side, g_hash_table_lookup(file->collections, collection));
    g_ptr_array_sort(nearby, compare_orders);
    for (guint i = 0; i < nearby->len; i++) {
      if (grant_at(nearby, i)->form == form) g_ptr_array_add(cell->own[side], nearby->pdata[i]);
    }
  }
  return cell;
}

/* The digest of the next grant from `*index` on that may apply in `collection`, or NULL. */
static const char *next_digest(const GPtrArray *grants, guint *index, const char *collection) {
  while (*index < grants->len) {
    const Grant *grant = grant_at(grants, (*index)++);
    const char *own = collection ? match_collection(grant->allow->match) : NULL;
    if (!own || strcmp(own, collection) == 0) return grant->digest;
  }
  return NULL;
}

bool cell_is_untouched(const Cell *cell, const char *collection) {
  guint places[SIDE_COUNT] = {0};
  for (;;) {
    const char *before = next_digest(cell->nearby[SIDE_OLD], &places[SIDE_OLD], collection);
    const char *after = next_digest(cell->nearby[SIDE_NEW], &places[SIDE_NEW], collection);
    if (before != after || !before) return before == after;
  }
}

bool cell_has_edits(const Cell *cell) {
  for (Side side = 0; side < SIDE_COUNT; side++) {
    for (guint i = 0; i < cell->own[side]->len; i++) {
      if (grant_at(cell->own[side], i)->edited) return true;
    }
  }
  return false;
}

void cell_append_digests(GString *text, const Cell *cell) {
  for (Side side = 0; side < SIDE_COUNT; side++) {
    for (guint i = 0; i < cell->nearby[side]->len; i++) {
      const Grant *grant = grant_at(cell->nearby[side], i);
      if (!grant_is_refusal(grant)) g_string_append_printf(text, "%s,", grant->digest);
    }
    g_string_append_c(text, ';');
  }
}

/* Source to show ------------------------------------------------------------------------------ */

typedef struct Showing {
  const Edits *edits;
  Side side;
  GHashTable *visited; /* Functions */
  GArray *excerpts;
} Showing;

static void add_edited_functions(Showing *showing, const Expr *expr) {
  if (!expr) return;
  for (size_t i = 0; i < expr->count; i++) add_edited_functions(showing, expr->operands[i]);
  const Function *function = expr->kind == EXPR_CALL ? expr->function : NULL;
  if (!function || !g_hash_table_add(showing->visited, (void *)function)) return;
  const File *files = showing->edits->files;
  Excerpt excerpt = {span_of_function(function), function->name};
  if (!g_hash_table_contains(files[!showing->side].texts,
                             function_text(showing->edits, &files[showing->side], function)))
    g_array_append_val(showing->excerpts, excerpt);
  for (size_t i = 0; i < function->local_count; i++)
    add_edited_functions(showing, function->locals[i].value);
  add_edited_functions(showing, function->result);
}

static int compare_excerpts(const void *a, const void *b) {
  return (int)((const Excerpt *)a)->span.start - (int)((const Excerpt *)b)->span.start;
}

GArray *edits_excerpts_new(const Edits *edits, const Cell *cell, Side side) {
  g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
  Showing showing = {edits, side, visited, g_array_new(false, false, sizeof(Excerpt))};
  for (guint i = 0; i < cell->nearby[side]->len; i++) {
    const Grant *grant = grant_at(cell->nearby[side], i);
    /* A catch-all is near every match of the file, and those have cells of their own. */
    bool narrower = !match_collection(cell->match) && match_collection(grant->allow->match);
    if ((!grant->edited || narrower) && !g_ptr_array_find(cell->own[side], grant, NULL)) continue;
    g_array_append_vals(showing.excerpts, &(Excerpt){.span = grant->allow->span}, 1);
    add_edited_functions(&showing, grant->allow->condition);
  }
  g_array_sort(showing.excerpts, compare_excerpts);
  return showing.excerpts;
}
