#include "rules/diff/edits.h"

#include "sim/base/pool.h"

#include <string.h>

typedef struct File {
  const Ruleset *ruleset;
  GPtrArray *allows;      /* in the order in which they are tried */
  const void **forms;     /* by Allow.id */
  Grant *grants;          /* at Allow.id * METHOD_COUNT + method */
  const void **functions; /* by Function.id: its identity, once known */
  GHashTable *texts;      /* of its functions, as pooled strings */
} File;

struct Edits {
  riffle_pool *pool;
  File files[SIDE_COUNT];
  GPtrArray *forms;
  GPtrArray *matches; /* one for each form */
  Cell cell;
};

/* Identities ---------------------------------------------------------------------------------- */

static const void *intern_parts(Edits *edits, const GPtrArray *parts) {
  return pool_blob(edits->pool, parts->pdata, parts->len * sizeof(void *));
}

static void add_number(Edits *edits, GPtrArray *parts, size_t number) {
  g_ptr_array_add(parts, (void *)riffle_integer(edits->pool, (int64_t)number));
}

static void add_text(Edits *edits, GPtrArray *parts, const char *text) {
  g_ptr_array_add(parts, text ? (void *)riffle_string(edits->pool, text) : NULL);
}

static const void *literal_identity(Edits *edits, const riffle_value *literal) {
  if (literal->type == RIFFLE_STRING || literal->type == RIFFLE_BYTES)
    return riffle_text(edits->pool, literal->type, literal->text, literal->length);
  if (literal->type == RIFFLE_FLOAT) return riffle_float(edits->pool, literal->number);
  /* Null and the booleans belong to no pool. */
  return literal->type == RIFFLE_INTEGER ? riffle_integer(edits->pool, literal->integer) : literal;
}

static const void *function_identity(Edits *edits, File *file, const Function *function);

static const void *expr_identity(Edits *edits, File *file, const Expr *expr) {
  if (!expr) return NULL;
  g_autoptr(GPtrArray) parts = g_ptr_array_new();
  add_number(edits, parts, expr->kind);
  if (expr->kind == EXPR_LITERAL)
    g_ptr_array_add(parts, (void *)literal_identity(edits, expr->literal));
  else if (expr->kind == EXPR_CALL)
    g_ptr_array_add(parts, (void *)function_identity(edits, file, expr->function));
  else if (expr->kind == EXPR_WILDCARD || expr->kind == EXPR_LOCAL)
    add_number(edits, parts, expr->slot);
  else
    add_text(edits, parts, expr->name);
  for (size_t i = 0; i < expr->count; i++)
    g_ptr_array_add(parts, (void *)expr_identity(edits, file, expr->operands[i]));
  return intern_parts(edits, parts);
}

static const void *function_identity(Edits *edits, File *file, const Function *function) {
  if (file->functions[function->id]) return file->functions[function->id];
  g_autoptr(GPtrArray) parts = g_ptr_array_new();
  for (size_t i = 0; i < function->local_count; i++)
    g_ptr_array_add(parts, (void *)expr_identity(edits, file, function->locals[i].value));
  g_ptr_array_add(parts, (void *)expr_identity(edits, file, function->result));
  return file->functions[function->id] = intern_parts(edits, parts);
}

static const void *form_of(Edits *edits, const Match *match) {
  g_autoptr(GPtrArray) parts = g_ptr_array_new();
  add_number(edits, parts, match->segment_count);
  for (size_t i = 0; i < match->segment_count; i++) {
    if (match->segments[i].kind == SEGMENT_LITERAL)
      add_text(edits, parts, match->segments[i].text);
    else
      add_number(edits, parts, match->segments[i].kind);
  }
  return intern_parts(edits, parts);
}

size_t match_prefix_length(const Match *match) {
  size_t length = 0;
  while (length < match->segment_count && match->segments[length].kind != SEGMENT_RECURSIVE)
    length++;
  return length;
}

static bool is_recursive(const Match *match) {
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

/* Reading the files --------------------------------------------------------------------------- */

static void gather_allows(GPtrArray *allows, const Match *match) {
  for (size_t i = 0; i < match->allow_count; i++) g_ptr_array_add(allows, match->allows[i]);
  for (size_t i = 0; i < match->match_count; i++) gather_allows(allows, match->matches[i]);
}

static void read_file(Edits *edits, File *file, const Ruleset *ruleset, GHashTable *identities) {
  Arena *arena = pool_arena(edits->pool);
  *file = (File){ruleset,
                 g_ptr_array_new(),
                 ARENA_NEW(arena, const void *, ruleset->allow_count),
                 ARENA_NEW(arena, Grant, ruleset->allow_count * METHOD_COUNT),
                 ARENA_NEW(arena, const void *, ruleset->function_count),
                 g_hash_table_new(NULL, NULL)};
  gather_allows(file->allows, ruleset->root);
  for (size_t i = 0; i < ruleset->function_count; i++)
    g_hash_table_add(file->texts, (void *)function_text(edits, file, ruleset->functions[i]));
  for (size_t id = 0; id < ruleset->allow_count; id++) {
    const Allow *allow = ruleset->allows[id];
    const void *form = file->forms[id] = form_of(edits, allow->match);
    const void *condition = expr_identity(edits, file, allow->condition);
    if (allow->methods && !g_ptr_array_find(edits->forms, form, NULL)) {
      g_ptr_array_add(edits->forms, (void *)form);
      g_ptr_array_add(edits->matches, (void *)allow->match);
    }
    for (Method method = 0; method < METHOD_COUNT; method++) {
      if (!(allow->methods & 1U << method)) continue;
      /* The version says whether a recursive wildcard can be empty. */
      const void *key[] = {form, condition, method_name(method),
                           riffle_boolean(is_recursive(allow->match) && ruleset->version == 1)};
      Grant *grant = &file->grants[id * METHOD_COUNT + method];
      *grant = (Grant){.allow = allow, .identity = pool_blob(edits->pool, key, sizeof key)};
      g_hash_table_add(identities, (void *)grant->identity);
    }
  }
}

Edits *edits_new(const Ruleset *before, const Ruleset *after) {
  Edits *edits = g_new0(Edits, 1);
  *edits = (Edits){.pool = riffle_pool_new(),
                   .forms = g_ptr_array_new(),
                   .matches = g_ptr_array_new(),
                   .cell.files = {before, after}};
  g_autoptr(GHashTable) in_old = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) in_new = g_hash_table_new(NULL, NULL);
  read_file(edits, &edits->files[SIDE_NEW], after, in_new);
  read_file(edits, &edits->files[SIDE_OLD], before, in_old);
  for (Side side = 0; side < SIDE_COUNT; side++) {
    File *file = &edits->files[side];
    for (size_t i = 0; i < file->ruleset->allow_count * METHOD_COUNT; i++)
      file->grants[i].edited =
          !g_hash_table_contains(side == SIDE_OLD ? in_new : in_old, file->grants[i].identity);
    edits->cell.own[side] = g_ptr_array_new();
    edits->cell.nearby[side] = g_ptr_array_new();
  }
  return edits;
}

void edits_free(Edits *edits) {
  for (Side side = 0; side < SIDE_COUNT; side++) {
    g_ptr_array_unref(edits->files[side].allows);
    g_hash_table_unref(edits->files[side].texts);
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
  if ((!is_recursive(a) && a->segment_count + is_recursive(b) < b->segment_count) ||
      (!is_recursive(b) && b->segment_count + is_recursive(a) < a->segment_count))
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

const Cell *edits_cell(Edits *edits, size_t index) {
  Cell *cell = &edits->cell;
  cell->match = edits->matches->pdata[index / METHOD_COUNT];
  cell->method = (Method)(index % METHOD_COUNT);
  for (Side side = 0; side < SIDE_COUNT; side++) {
    const File *file = &edits->files[side];
    g_ptr_array_set_size(cell->own[side], 0);
    g_ptr_array_set_size(cell->nearby[side], 0);
    for (guint i = 0; i < file->allows->len; i++) {
      const Allow *allow = file->allows->pdata[i];
      Grant *grant = &file->grants[allow->id * METHOD_COUNT + cell->method];
      if (!grant->allow || !may_overlap(allow->match, cell->match)) continue;
      g_ptr_array_add(cell->nearby[side], grant);
      if (file->forms[allow->id] == edits->forms->pdata[index / METHOD_COUNT])
        g_ptr_array_add(cell->own[side], grant);
    }
  }
  return cell;
}

static const Grant *grant_at(const GPtrArray *grants, guint index) {
  return grants->pdata[index];
}

bool cell_is_untouched(const Cell *cell) {
  const GPtrArray *before = cell->nearby[SIDE_OLD];
  const GPtrArray *after = cell->nearby[SIDE_NEW];
  bool same = before->len == after->len;
  for (guint i = 0; same && i < before->len; i++)
    same = grant_at(before, i)->identity == grant_at(after, i)->identity;
  return same;
}

bool cell_has_edits_in(const Cell *cell, Side side) {
  for (guint i = 0; i < cell->own[side]->len; i++) {
    if (grant_at(cell->own[side], i)->edited) return true;
  }
  return false;
}

bool cell_has_edits(const Cell *cell) {
  return cell_has_edits_in(cell, SIDE_OLD) || cell_has_edits_in(cell, SIDE_NEW);
}

/* Source to show ------------------------------------------------------------------------------ */

typedef struct Showing {
  const Edits *edits;
  Side side;
  GHashTable *visited; /* Functions */
  GArray *spans;
} Showing;

static void add_edited_functions(Showing *showing, const Expr *expr) {
  if (!expr) return;
  for (size_t i = 0; i < expr->count; i++) add_edited_functions(showing, expr->operands[i]);
  const Function *function = expr->kind == EXPR_CALL ? expr->function : NULL;
  if (!function || !g_hash_table_add(showing->visited, (void *)function)) return;
  const File *files = showing->edits->files;
  Span span = span_of_function(function);
  if (!g_hash_table_contains(files[!showing->side].texts,
                             function_text(showing->edits, &files[showing->side], function)))
    g_array_append_val(showing->spans, span);
  for (size_t i = 0; i < function->local_count; i++)
    add_edited_functions(showing, function->locals[i].value);
  add_edited_functions(showing, function->result);
}

static int compare_spans(const void *a, const void *b) {
  return (int)((const Span *)a)->start - (int)((const Span *)b)->start;
}

GArray *edits_spans_new(const Edits *edits, const Cell *cell, Side side) {
  g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
  Showing showing = {edits, side, visited, g_array_new(false, false, sizeof(Span))};
  for (guint i = 0; i < cell->nearby[side]->len; i++) {
    const Grant *grant = grant_at(cell->nearby[side], i);
    if (!grant->edited && !g_ptr_array_find(cell->own[side], grant, NULL)) continue;
    g_array_append_val(showing.spans, grant->allow->span);
    add_edited_functions(&showing, grant->allow->condition);
  }
  g_array_sort(showing.spans, compare_spans);
  return showing.spans;
}
