#include "rules/diff/batch/assembly.h"

#include <string.h>

enum { CLAUSE_OPERATOR = 1, CLAUSE_VALUE = 2 };

static json_t *write_of_new(const json_t *request) {
  static const char *const KEYS[] = {"op", "path", "data", "merge"};
  json_t *write = json_object();
  for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++)
    json_object_set(write, KEYS[i], json_object_get(request, KEYS[i]));
  return write;
}

static void add_writes(json_t *batch, const json_t *added) {
  json_t *writes = json_object_get(batch, "writes");
  if (json_object_get(added, "writes"))
    json_array_extend(writes, json_object_get(added, "writes"));
  else
    json_array_append_new(writes, write_of_new(added));
}

/* Makes the filter take `value` too, if its operator has a form for several values. */
static void widen(json_t *clause, json_t *value) {
  static const char *const OPERATORS[][2] = {{"==", "in"},
                                             {"array-contains", "array-contains-any"}};
  for (size_t i = 0; i < G_N_ELEMENTS(OPERATORS); i++) {
    const char *operator= json_string_value(json_array_get(clause, CLAUSE_OPERATOR));
    json_t *held = json_array_get(clause, CLAUSE_VALUE);
    if (strcmp(operator, OPERATORS[i][1]) == 0) json_array_append(held, value);
    if (strcmp(operator, OPERATORS[i][0]) != 0 || json_equal(held, value)) continue;
    json_array_set_new(clause, CLAUSE_VALUE, json_pack("[OO]", held, value));
    json_array_set_new(clause, CLAUSE_OPERATOR, json_string(OPERATORS[i][1]));
  }
}

static void add_alternative(json_t *query, const json_t *added) {
  size_t index = 0;
  json_t *clause = NULL;
  json_array_foreach(json_object_get(query, "where"), index, clause) {
    json_t *value =
        json_array_get(json_array_get(json_object_get(added, "where"), index), CLAUSE_VALUE);
    if (value) widen(clause, value);
  }
}

static bool is_query(const json_t *witness) {
  return strcmp(json_text(witness_case(witness), "op"), "list") == 0;
}

static void add_part(json_t *whole, const json_t *witness) {
  static const char *const SHARED[] = {"auth", "time", "database"};
  g_autoptr(json_t) copy = json_deep_copy(witness);
  json_t *request = witness_case(whole);
  const json_t *added = witness_case(copy);
  json_object_update_recursive(json_object_get(whole, "documents"),
                               json_object_get(copy, "documents"));
  g_autoptr(json_t) shared = json_object();
  for (size_t i = 0; i < G_N_ELEMENTS(SHARED); i++) {
    json_t *member = json_object_get(added, SHARED[i]);
    if (!json_is_null(member)) json_object_set(shared, SHARED[i], member);
  }
  json_object_update_recursive(request, shared);
  if (is_query(whole))
    add_alternative(request, added);
  else
    add_writes(request, added);
}

json_t *assembly_new(Claim claim, const json_t *single, const json_t *copies) {
  if (!copies) return NULL;
  const json_t *first = single ? single : json_array_get(copies, 0);
  g_autoptr(json_t) whole =
      is_query(first) ? json_deep_copy(first)
                      : json_pack("{s{}s[{sssnsss[]ss}]}", "documents", "cases", "name", "witness",
                                  "auth", "op", "batch", "writes", "expect", "allow");
  if (single) add_part(whole, single);
  for (size_t i = 0; i < json_array_size(copies); i++) {
    add_part(whole, json_array_get(copies, i));
    if (witness_confirm(claim, whole)) return g_steal_pointer(&whole);
  }
  return NULL;
}
