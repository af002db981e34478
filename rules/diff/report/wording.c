#include "rules/diff/report/wording.h"

#include "rules/diff/diff.h"
#include "rules/diff/entries.h"
#include "rules/diff/witness/claim.h"
#include "sim/base/pool.h"
#include "sim/base/value_text.h"

#include <string.h>

enum {
  MAX_SHOWN_CHARACTERS = 48,
  MAX_SHOWN_MEMBERS = 16,
  MAX_SHOWN_ROWS = 6,
  MAX_VIA_CHARACTERS = 100
};

const char WORDING_OF_INEFFECTIVE[] =
    "The edit denies nothing: one allow is enough, and another still grants what it refuses.";

const char WORDING_OF_UNUSED[] = "Accepted but not found, so it can be removed:";
const char WORDING_OF_PROPOSAL[] =
    "To pass what is intended, put its entry in the file that --accept names:";
const char WORDING_OF_LOSSES[] = "What stops working";

const char *wording_of_methods(const json_t *block) {
  return json_text(block, json_object_get(block, "methods") ? "methods" : "method");
}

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

static bool is_of_query(const json_t *change) {
  return strcmp(json_text(change, "method"), "list") == 0;
}

const char *wording_of_change(const json_t *change) {
  bool loosens = diff_change_loosens(change);
  bool is_large = json_object_get(change, "witness") && json_object_get(change, "shared_lookups");
  if (is_large && is_of_query(change))
    return loosens ? "Newly allowed in a large query" : "Newly denied in a large query";
  if (is_large) return loosens ? "Newly allowed in a large batch" : "Newly denied in a large batch";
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
  append_json(text, json_object_get(operation, "merge") ? " merging " : " ",
              json_object_get(operation, "data"));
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
  append_json(text, " offset ", json_object_get(operation, "offset"));
  append_json(text, " selecting ", json_object_get(operation, "select"));
}

/* Such as "a stranger", for an entry that has a witness. */
static const char *kind_of_caller(const json_t *entry) {
  const json_t *auth = json_object_get(witness_case(json_object_get(entry, "witness")), "auth");
  const json_t *token = json_object_get(auth, "token");
  const char *caller = json_text(entry, "caller");
  if (!json_is_object(auth)) return "a signed-out caller";
  if (strcmp(caller, "claims") == 0) return "a user with custom claims";
  if (strcmp(json_text(json_object_get(token, "firebase"), "sign_in_provider"), "anonymous") == 0)
    return "an anonymous user";
  if (json_is_false(json_object_get(token, "email_verified")))
    return "a user whose email is not verified";
  return strcmp(caller, "stranger") == 0 ? "a stranger" : "a user";
}

static void add_requests(json_t *rows, const char *label, const json_t *request) {
  g_autoptr(GString) text = g_string_new(NULL);
  const json_t *writes = json_object_get(request, "writes");
  size_t count = MAX(json_array_size(writes), 1);
  for (size_t i = 0; i < count; i++) {
    /* A long batch repeats itself, so its ends show all that there is. */
    if (count > MAX_SHOWN_ROWS && i == 2) {
      g_string_printf(text, "... (%zu writes in all)", count);
      add_row(rows, "", text);
      i = count - 1;
    }
    append_operation(text, writes ? json_array_get(writes, i) : request);
    add_row(rows, i ? "" : writes ? "batch" : label, text);
  }
}

static void add_documents(json_t *rows, json_t *documents) {
  g_autoptr(GString) text = g_string_new(NULL);
  size_t count = json_object_size(documents);
  size_t shown = 0;
  const char *path = NULL;
  json_t *fields = NULL;
  json_object_foreach(documents, path, fields) {
    if (count > 2 * (size_t)MAX_SHOWN_ROWS && shown == MAX_SHOWN_ROWS) break;
    append_json(g_string_append(text, path), " ", fields);
    add_row(rows, shown++ ? "" : "stored", text);
  }
  if (shown < count) g_string_printf(text, "... (%zu documents in all)", count);
  if (text->len) add_row(rows, "", text);
  if (count == 0) add_row(rows, "stored", g_string_append(text, "nothing"));
}

static void add_text(json_t *rows, const char *label, const char *words) {
  g_autoptr(GString) text = g_string_new(words);
  if (text->len) add_row(rows, label, text);
}

static void append_via(GString *text, const json_t *via) {
  const char *source = json_text(via, "text");
  bool is_long = g_utf8_strlen(source, -1) > MAX_VIA_CHARACTERS;
  g_autofree char *start =
      is_long ? g_utf8_substring(source, 0, MAX_VIA_CHARACTERS) : g_strdup(source);
  g_string_append_printf(text, "%s%s", start, is_long ? "..." : "");
}

static void add_witness(json_t *rows, const json_t *entry) {
  g_autoptr(GString) text = g_string_new(NULL);
  const json_t *witness = json_object_get(entry, "witness");
  const json_t *request = witness_case(witness);
  const json_t *auth = json_object_get(request, "auth");
  const json_t *via = json_object_get(entry, "via");
  if (via) {
    g_string_printf(text, "line %d: ", json_int(via, "line"));
    append_via(text, via);
    add_row(rows, "via", text);
  }
  g_string_append(text, json_is_null(auth) ? "anyone, signed out" : kind_of_caller(entry));
  append_json(text, ", ", json_object_get(auth, "uid"));
  append_json(text, ", with the token ", json_object_get(auth, "token"));
  add_row(rows, "who", text);
  add_requests(rows, "does", request);
  const json_t *sequel = witness_case(json_object_get(entry, "then"));
  if (sequel) add_requests(rows, "then", sequel);
  const json_t *gains = json_object_get(entry, "gains");
  if (gains) {
    g_string_printf(text, "(denied before that write; allowed after it by line %d, in %s)",
                    json_int(json_array_get(json_object_get(gains, "lines"), 0), "line"),
                    json_text(gains, "match"));
    add_row(rows, "", text);
  }
  add_documents(rows, json_object_get(witness, "documents"));
  add_text(rows, "database", json_text(request, "database"));
  add_text(rows, "when", json_text(request, "time"));
  if (strcmp(json_text(request, "op"), "verify") == 0)
    add_text(
        rows, "note",
        "a verify is a commit's check of a document; it shows only whether that exists or changed");
}

/* Such as "by a stranger, through X, such as: get a/b". */
static void append_in_short(GString *text, const json_t *entry, bool with_via) {
  const json_t *request = witness_case(json_object_get(entry, "witness"));
  const json_t *writes = json_object_get(request, "writes");
  if (json_object_get(entry, "shared_lookups") && is_of_query(entry)) {
    g_string_append(text, "in a query with many values in an 'in'");
    return;
  }
  if (json_object_get(entry, "shared_lookups")) {
    g_string_append_printf(text, "in a large batch, such as one of %zu writes",
                           json_array_size(writes));
    return;
  }
  g_string_append_printf(text, "by %s", kind_of_caller(entry));
  if (with_via && json_object_get(entry, "via"))
    append_via(g_string_append(text, ", through "), json_object_get(entry, "via"));
  append_operation(g_string_append(text, ", such as: "),
                   writes ? json_array_get(writes, 0) : request);
}

/* What is newly denied is listed at the end of the report, so here it is only counted. */
static void add_echoes(json_t *rows, const json_t *block) {
  const json_t *echoes = json_object_get(block, "echoes");
  g_autoptr(GString) text = g_string_new(NULL);
  if (json_array_size(echoes) == 0) return;
  if (!diff_change_loosens(block)) {
    g_string_printf(text, "%zu more through the same function, as listed at the end",
                    json_array_size(echoes));
    add_row(rows, "also", text);
    return;
  }
  const char *label = "also";
  size_t index = 0;
  const json_t *echo = NULL;
  json_array_foreach(echoes, index, echo) {
    const json_t *ways = json_object_get(echo, "ways");
    for (size_t i = 0; i < json_array_size(ways); i++, label = "") {
      g_string_printf(text, "%s %s ", json_text(echo, "methods"), json_text(echo, "match"));
      append_in_short(text, json_array_get(ways, i), json_array_size(ways) > 1);
      add_row(rows, label, text);
    }
  }
}

json_t *wording_of_facts_new(const json_t *block) {
  json_t *rows = json_array();
  add_text(rows, "see above", json_text(block, "functions"));
  const json_t *ways = json_object_get(block, "ways");
  for (size_t i = 0; json_object_get(block, "witness") && i < MAX(json_array_size(ways), 1); i++) {
    if (i) json_array_append_new(rows, json_pack("[ss]", "", ""));
    add_witness(rows, ways ? json_array_get(ways, i) : block);
  }
  if (json_object_get(block, "shared_lookups") && json_object_get(block, "witness"))
    add_text(rows, "why",
             is_of_query(block)
                 ? "the edit changes the lookups that each value makes, and a query has only 20"
                 : "the edit changes the lookups that this write makes, and a batch has only 20");
  add_echoes(rows, block);
  add_text(rows, "why", json_text(block, "unknown"));
  add_text(rows, "accepted", json_text(block, "accepted"));
  if (json_object_get(block, "outdated_entry"))
    add_text(rows, "note",
             "its entry in the accept file has no fingerprint, or that of other conditions");
  return rows;
}

/* Sentences ----------------------------------------------------------------------------------- */

static void append_worst(GString *text, const json_t *change) {
  const json_t *witness = json_object_get(change, "witness");
  const char *method = json_text(change, "method");
  const char *database = json_text(witness_case(witness), "database");
  bool verifies = strcmp(json_text(witness_case(witness), "op"), "verify") == 0;
  g_string_append_printf(text, "Worst: %s can now %s %s", kind_of_caller(change),
                         verifies ? "verify" : method, json_text(change, "match"));
  if (strcmp(method, "create") != 0 && !witness_meets_document(witness))
    g_string_append(text, " where it is missing");
  g_string_append_printf(text, "%s%s.", *database ? " in the database " : "", database);
}

char *wording_of_lead_new(const json_t *report) {
  GString *text = g_string_new(NULL);
  size_t index = 0;
  const json_t *change = NULL;
  json_array_foreach(json_object_get(report, "changes"), index, change) {
    if (diff_change_status(change, false) != STATUS_FAIL ||
        json_object_get(change, "shared_lookups"))
      continue;
    append_worst(text, change);
    break;
  }
  if (json_object_get(report, "old_is_missing"))
    g_string_append_printf(
        text, "%sThe old revision has no such file, so it counts as denying everything.",
        text->len ? " " : "");
  return g_string_free(text, false);
}

json_t *wording_of_losses_new(const json_t *report) {
  g_autoptr(json_t) groups = json_object();
  size_t index = 0;
  json_t *change = NULL;
  json_array_foreach(json_object_get(report, "changes"), index, change) {
    if (diff_change_loosens(change) || !json_object_get(change, "witness")) continue;
    g_autofree char *key =
        g_strjoin("\n", json_text(change, "match"), kind_of_caller(change),
                  json_text(json_object_get(change, "via"), "text"),
                  json_object_get(change, "shared_lookups") ? "batch" : "", NULL);
    if (!json_object_get(groups, key)) json_object_set_new(groups, key, json_copy(change));
    entries_add_method(json_object_get(groups, key), "methods", json_text(change, "method"));
  }
  json_t *losses = json_array();
  const char *key = NULL;
  json_object_foreach(groups, key, change) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s %s ", json_text(change, "methods"), json_text(change, "match"));
    append_in_short(text, change, true);
    json_array_append_new(losses, text_to_new_json(text->str));
  }
  return losses;
}

char *wording_of_entries_new(const json_t *entries) {
  GString *text = g_string_new("[\n");
  for (size_t i = 0; i < json_array_size(entries); i++) {
    g_autofree char *line = json_dumps(json_array_get(entries, i), JSON_ENSURE_ASCII);
    g_string_append_printf(text, "  %s%s\n", line, i + 1 < json_array_size(entries) ? "," : "");
  }
  return g_string_free(g_string_append(text, "]\n"), false);
}
