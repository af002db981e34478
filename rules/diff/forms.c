#include "rules/diff/forms.h"

#include "rules/diff/encode/paths.h"
#include "rules/diff/encode/strings.h"

enum { SHORTEST_ROUTE = RULE_DOCUMENTS_ROOT_SEGMENTS + 2 };

static void add_lengths(GArray *forms, const Cell *cell, View view) {
  const Match *match = cell->match;
  size_t length = SHORTEST_ROUTE + (view == VIEW_GROUP);
  if (match_prefix_length(match) == match->segment_count) {
    Form only = {view, .length = match->segment_count};
    if (view != VIEW_GROUP && only.length >= length && only.length % 2)
      g_array_append_val(forms, only);
    return;
  }
  size_t fixed = 0;
  size_t prefix = RULE_DOCUMENTS_ROOT_SEGMENTS;
  size_t suffix = view == VIEW_GROUP ? 3 : 2;
  for (Side side = 0; side < SIDE_COUNT; side++) {
    for (guint i = 0; i < cell->nearby[side]->len; i++) {
      const Match *other = ((const Grant *)cell->nearby[side]->pdata[i])->allow->match;
      size_t before = match_prefix_length(other);
      if (before == other->segment_count) {
        fixed = MAX(fixed, before);
      } else {
        prefix = MAX(prefix, before);
        suffix = MAX(suffix, other->segment_count - before - 1);
      }
    }
  }
  for (bool last = false; !last; length += 2) {
    last = length > fixed && length > prefix + suffix;
    Form form = {view, length, .gap = last ? prefix : 0};
    if (length + 1 >= match->segment_count) g_array_append_val(forms, form);
  }
}

/* The top collections that matches nearby name, if the cell's own match names none. */
static GPtrArray *collections_new(const Cell *cell) {
  GPtrArray *collections = g_ptr_array_new();
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (Side side = 0; side < SIDE_COUNT && !match_collection(cell->match); side++) {
    for (guint i = 0; i < cell->nearby[side]->len; i++) {
      char *name =
          (char *)match_collection(((const Grant *)cell->nearby[side]->pdata[i])->allow->match);
      if (name && g_hash_table_add(seen, name)) g_ptr_array_add(collections, name);
    }
  }
  return collections;
}

/* Whether the form leaves its top collection to the solver. */
static bool has_free_collection(const Cell *cell, Form form) {
  const Segment *top = route_segment_at(cell->match, form.length, RULE_DOCUMENTS_ROOT_SEGMENTS);
  bool is_open = form.view == VIEW_GROUP && form.length == SHORTEST_ROUTE + 1;
  return !is_open && top->kind != SEGMENT_LITERAL;
}

static void split_by_collection(GArray *forms, const Cell *cell, FormChoice choice) {
  g_autoptr(GPtrArray) collections = collections_new(cell);
  guint count = forms->len;
  for (guint i = 0; i < count && collections->len; i++) {
    Form *form = &g_array_index(forms, Form, i);
    form->elsewhere = has_free_collection(cell, *form);
  }
  for (guint i = 0; i < collections->len; i++) {
    if (choice != FORMS_ALL && cell_is_untouched(cell, collections->pdata[i])) continue;
    for (guint j = 0; j < count; j++) {
      Form form = g_array_index(forms, Form, j);
      if (!form.elsewhere) continue;
      form.elsewhere = false;
      form.collection = collections->pdata[i];
      g_array_append_val(forms, form);
    }
  }
}

/* Adds a copy of each form, with the flags of `variant` set too. */
static void add_variants(GArray *forms, Form variant) {
  for (guint i = 0, count = forms->len; i < count; i++) {
    Form form = g_array_index(forms, Form, i);
    form.verifies |= variant.verifies;
    form.other_database |= variant.other_database;
    g_array_append_val(forms, form);
  }
}

GArray *forms_new(const Cell *cell, FormChoice choice) {
  GArray *forms = g_array_new(false, false, sizeof(Form));
  if (cell->method == METHOD_LIST) {
    add_lengths(forms, cell, VIEW_QUERY);
    add_lengths(forms, cell, VIEW_GROUP);
  }
  add_lengths(forms, cell, VIEW_DOCUMENT);
  split_by_collection(forms, cell, choice);
  if (choice == FORMS_EDITED_AND_VERIFIES && cell->method == METHOD_GET &&
      cell->traits & TRAIT_COMMIT)
    add_variants(forms, (Form){.verifies = true});
  if (cell->traits & TRAIT_DATABASE) add_variants(forms, (Form){.other_database = true});
  return forms;
}

Encoder *form_encoder_new(Logic *logic, SolverLimits limits, const Cell *cell, Form form) {
  Encoder *encoder = encoder_new(logic, limits);
  encoder->traits = cell->traits;
  if (!form.other_database) return encoder;
  const Symbol *other =
      symbol_boxed(encoder, RULE_STRING, term_variable(logic, "database", SORT_NAME));
  solver_assume(encoder->solver,
                term_not(logic, term_equal(logic, other->value, encoder->database->value)));
  solver_assume(encoder->solver, path_is_id(encoder, other));
  solver_prefer(encoder->solver, PRIORITY_REPLAYABLE,
                string_matches_text(encoder, other, "[a-z][a-z0-9-]{2,}[a-z0-9]"));
  encoder->database = other;
  return encoder;
}

Route form_route(Encoder *encoder, const Cell *cell, Form form, const char *role) {
  Route route = {form.view, NULL, form.length, form.gap, form.elsewhere, .verifies = form.verifies};
  route_fill(encoder, &route, cell->match, form.collection, role);
  return route;
}

Term form_is_elsewhere(Encoder *encoder, const Cell *cell, const Route *route) {
  Logic *z = encoder->logic;
  Term elsewhere = term_true(z);
  if (!route->elsewhere) return elsewhere;
  g_autoptr(GPtrArray) collections = collections_new(cell);
  Term top = route->segments[RULE_DOCUMENTS_ROOT_SEGMENTS]->value;
  for (guint i = 0; i < collections->len; i++)
    elsewhere =
        ALL(z, elsewhere,
            term_not(z, term_equal(z, top, symbol_string(encoder, collections->pdata[i])->value)));
  return elsewhere;
}
