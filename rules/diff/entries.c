#include "rules/diff/entries.h"

#include <string.h>

static const char *const CALLERS[] = {"signed-out", "stranger", "member", "claims"};

/* Adds the whole lines that an excerpt touches, but for those up to `*shown`. */
static void add_lines(json_t *lines, const Ruleset *file, Excerpt excerpt, int *shown) {
  const char *at = file->source + excerpt.span.start;
  while (at > file->source && at[-1] != '\n') at--;
  for (int line = excerpt.span.line; at < file->source + excerpt.span.end; line++) {
    size_t length = strcspn(at, "\n");
    if (line > *shown) {
      g_autofree char *text = g_strchomp(g_strndup(at, length));
      json_array_append_new(lines, json_pack("{sisoss*}", "line", line, "text",
                                             text_to_new_json(text), "function", excerpt.function));
      *shown = line;
    } else if (!excerpt.function) {
      /* An allow shares the line, so it is more than a part of the function. */
      json_object_del(json_array_get(lines, json_array_size(lines) - 1), "function");
    }
    at += length + 1;
  }
}

json_t *entries_lines_new(const Ruleset *file, const Excerpt *excerpts, size_t count) {
  json_t *lines = json_array();
  int shown = 0;
  for (size_t i = 0; i < count; i++) add_lines(lines, file, excerpts[i], &shown);
  return lines;
}

json_t *entries_cell_lines_new(const Edits *edits, const Cell *cell, Side side) {
  g_autoptr(GArray) excerpts = edits_excerpts_new(edits, cell, side);
  return entries_lines_new(cell->files[side], (Excerpt *)excerpts->data, excerpts->len);
}

void entries_set_witness(json_t *entry, Claim claim, json_t *witness, const char *label,
                         const char *verdict) {
  json_t *request = witness_case(witness);
  g_autofree char *name =
      g_strdup_printf("%s: %s %s", label, json_text(entry, "method"), json_text(entry, "match"));
  json_object_set_new(request, "name", text_to_new_json(name));
  json_object_del(request, "expect");
  json_object_set_new(request, "expect", json_string(verdict));
  json_object_set_new(entry, "caller", json_string(CALLERS[witness_privilege(claim, witness)]));
  json_object_set(entry, "witness", witness);
}

void entries_set_fingerprint(json_t *entry, const char *text) {
  g_autofree char *digits = digest_new_short(text);
  json_object_set_new(entry, "fingerprint", json_string(digits));
}

void entries_add_method(json_t *entry, const char *key, const char *added) {
  g_autoptr(GString) methods = g_string_new(NULL);
  for (Method method = 0; method < METHOD_COUNT; method++) {
    const char *name = method_name(method);
    if (strcmp(name, added) == 0 || strstr(json_text(entry, key), name))
      g_string_append_printf(methods, "%s%s", methods->len ? ", " : "", name);
  }
  json_object_set_new(entry, key, json_string(methods->str));
}

int entries_rank(const json_t *entry) {
  const json_t *witness = json_object_get(entry, "witness");
  int caller = 0;
  while (caller < (int)G_N_ELEMENTS(CALLERS) &&
         strcmp(CALLERS[caller], json_text(entry, "caller")) != 0)
    caller++;
  const char *op = json_text(witness_case(witness), "op");
  bool verifies = strcmp(op, "verify") == 0;
  bool reads = verifies || strcmp(op, "get") == 0 || strcmp(op, "list") == 0;
  bool missing = verifies || !witness_meets_document(witness);
  return caller * 4 + reads * 2 + missing;
}

typedef struct Ranked {
  int rank;
  json_t *entry;
} Ranked;

static int compare_ranks(const void *a, const void *b) {
  return ((const Ranked *)a)->rank - ((const Ranked *)b)->rank;
}

void entries_sort(json_t *entries, EntryRank *rank) {
  g_autoptr(GArray) ranked = g_array_new(false, false, sizeof(Ranked));
  size_t index = 0;
  json_t *entry = NULL;
  json_array_foreach(entries, index, entry)
      g_array_append_vals(ranked, &(Ranked){rank(entry), json_incref(entry)}, 1);
  g_array_sort(ranked, compare_ranks); /* stable */
  for (guint i = 0; i < ranked->len; i++)
    json_array_set_new(entries, i, g_array_index(ranked, Ranked, i).entry);
}

json_t *entries_assumptions_new(void) {
  return json_pack(
      "[ss]", "rules mean what they do in riffle's evaluator, which follows the Firestore emulator",
      "a token's sub and user_id are its uid");
}
