#include "rules/diff/report/wording.h"

#include "rules/diff/diff.h"
#include "sim/base/pool.h"
#include "sim/base/value_text.h"

#include <string.h>

enum { MAX_SHOWN_CHARACTERS = 48, MAX_SHOWN_MEMBERS = 16 };

const char WORDING_OF_INEFFECTIVE[] =
    "The edit denies nothing: one allow is enough, and another still grants what it refuses.";

const char *wording_of_verdict(const json_t *report) {
  /* By loosened, then by tightened: proved not, witnessed, unknown. */
  static const char *const SENTENCES[3][3] = {
      {"Proved: both files allow exactly the same requests.",
       "Proved: nothing is newly allowed. Some requests are newly denied.",
       "Proved: nothing is newly allowed. Whether anything is newly denied is unknown."},
      {"Some requests are newly allowed. Proved: nothing is newly denied.",
       "Some requests are newly allowed, and some newly denied.",
       "Some requests are newly allowed. Whether anything is newly denied is unknown."},
      {"Whether anything is newly allowed is unknown. Proved: nothing is newly denied.",
       "Whether anything is newly allowed is unknown. Some requests are newly denied.",
       "Whether anything is newly allowed or newly denied is unknown."}};
  const json_t *loosened = json_object_get(report, "loosened");
  const json_t *tightened = json_object_get(report, "tightened");
  return SENTENCES[json_is_null(loosened) ? 2 : json_is_true(loosened)]
                  [json_is_null(tightened) ? 2 : json_is_true(tightened)];
}

const char *wording_of_change(const json_t *change) {
  bool loosens = diff_change_loosens(change);
  if (json_object_get(change, "witness")) return loosens ? "Newly allowed" : "Newly denied";
  return loosens ? "Unknown whether loosened" : "Unknown whether tightened";
}

const char *wording_of_cell(const json_t *row, const char *method) {
  const char *verdict = json_text(row, method);
  if (strcmp(verdict, "unedited") == 0) return "-";
  if (strcmp(verdict, "equivalent") == 0) return "no effect";
  return strcmp(verdict, "incomparable") == 0 ? "both" : verdict;
}

bool wording_row_matters(const json_t *row) {
  for (Method method = 0; method < METHOD_COUNT; method++) {
    if (strcmp(json_text(row, method_name(method)), "unedited") != 0) return true;
  }
  return false;
}

/* Witnesses ----------------------------------------------------------------------------------- */

static void append_string(GString *text, riffle_pool *pool, const riffle_value *string) {
  glong characters = g_utf8_strlen(string->text, (gssize)string->length);
  if (characters <= MAX_SHOWN_CHARACTERS) {
    value_append_text(text, string);
    return;
  }
  g_autofree char *start = g_utf8_substring(string->text, 0, MAX_SHOWN_CHARACTERS / 4);
  value_append_text(text, riffle_format(pool, "%s...", start));
  g_string_append_printf(text, " (%ld characters)", characters);
}

/* As value_append_text, but what is long only for the sake of its size is cut short. */
static void append_value(GString *text, riffle_pool *pool, const riffle_value *value) {
  bool is_map = value->type == RIFFLE_MAP;
  if (value->type == RIFFLE_STRING) {
    append_string(text, pool, value);
  } else if (value->type == RIFFLE_BYTES && value->length > MAX_SHOWN_CHARACTERS) {
    g_string_append_printf(text, "(%zu bytes)", value->length);
  } else if (!is_map && value->type != RIFFLE_LIST) {
    value_append_text(text, value);
  } else {
    g_string_append_c(text, is_map ? '{' : '[');
    for (size_t i = 0; i < MIN(value->length, MAX_SHOWN_MEMBERS); i++) {
      g_string_append(text, i ? ", " : "");
      if (is_map) g_string_append_printf(text, "%s: ", value->fields[i].key->text);
      append_value(text, pool, is_map ? value->fields[i].value : value->items[i]);
    }
    if (value->length > MAX_SHOWN_MEMBERS)
      g_string_append_printf(text, ", ... (%zu in all)", value->length);
    g_string_append_c(text, is_map ? '}' : ']');
  }
}

static void append_json(GString *text, const char *before, const json_t *json) {
  if (!json) return;
  g_autoptr(riffle_pool) pool = riffle_pool_new();
  g_auto(Problem) never = {0};
  append_value(g_string_append(text, before), pool, value_from_json(pool, json, &never));
}

static void add_row(json_t *rows, const char *label, GString *text) {
  json_array_append_new(rows, json_pack("[so]", label, text_to_new_json(text->str)));
  g_string_truncate(text, 0);
}

static void append_operation(GString *text, const json_t *operation) {
  g_string_append_printf(text, "%s %s%s", json_text(operation, "op"),
                         json_object_get(operation, "group") ? "the group " : "",
                         json_text(operation, "path"));
  append_json(text, " ", json_object_get(operation, "data"));
  size_t index = 0;
  const json_t *clause = NULL;
  json_array_foreach(json_object_get(operation, "where"), index, clause) {
    g_string_append_printf(text, " %s %s %s", index ? "and" : "where",
                           json_string_value(json_array_get(clause, 0)),
                           json_string_value(json_array_get(clause, 1)));
    append_json(text, " ", json_array_get(clause, 2));
  }
  json_array_foreach(json_object_get(operation, "orderBy"), index, clause) {
    g_string_append_printf(text, "%s %s %s", index ? "," : " ordered by",
                           json_string_value(json_array_get(clause, 0)),
                           json_string_value(json_array_get(clause, 1)));
  }
  append_json(text, " limit ", json_object_get(operation, "limit"));
}

json_t *wording_of_witness_new(const json_t *witness) {
  json_t *rows = json_array();
  g_autoptr(GString) text = g_string_new(NULL);
  const json_t *request = json_array_get(json_object_get(witness, "cases"), 0);
  const json_t *auth = json_object_get(request, "auth");
  if (json_is_null(auth)) g_string_append(text, "anyone, signed out");
  append_json(text, "the user ", json_object_get(auth, "uid"));
  append_json(text, " with the claims ", json_object_get(auth, "token"));
  add_row(rows, "who", text);
  const json_t *writes = json_object_get(request, "writes");
  for (size_t i = 0; i < MAX(json_array_size(writes), 1); i++) {
    append_operation(text, writes ? json_array_get(writes, i) : request);
    add_row(rows, i ? "" : writes ? "batch" : "does", text);
  }
  const char *label = "stored";
  const char *path = NULL;
  json_t *fields = NULL;
  json_object_foreach(json_object_get(witness, "documents"), path, fields) {
    append_json(g_string_append(text, path), " ", fields);
    add_row(rows, label, text);
    label = "";
  }
  if (*label) add_row(rows, label, g_string_append(text, "nothing"));
  if (json_object_get(request, "time"))
    add_row(rows, "when", g_string_append(text, json_text(request, "time")));
  return rows;
}
