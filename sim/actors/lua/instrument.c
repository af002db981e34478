/* Puts the calls that marks.h describes into a file's source. */
#include "sim/actors/lua/marks.h"
#include "sim/actors/lua/tokens.h"
#include "sim/base/pool.h"

#include <string.h>

#define MARK "riffle_mark_"

/* Text that takes the place of `removed` bytes of the source. */
typedef struct SourceEdit {
  const char *at;
  size_t removed;
  const char *text;
} SourceEdit;

typedef struct Rewriter {
  Host *host;
  const char *path;
  Arena *scratch;
  GArray *edits;
} Rewriter;

static void replace(Rewriter *rewriter, const char *at, size_t removed, const char *text) {
  g_array_append_vals(rewriter->edits, &(SourceEdit){at, removed, text}, 1);
}

static void insert_before(Rewriter *rewriter, const LuaToken *token, const char *text) {
  replace(rewriter, token->text, 0, text);
}

static void insert_after(Rewriter *rewriter, const LuaToken *token, const char *text) {
  replace(rewriter, token->text + token->length, 0, text);
}

/* The start of a call to the marker for a new site, up to its second argument. */
static const char *open_mark(Rewriter *rewriter, Site site) {
  GArray *sites = rewriter->host->sites;
  g_array_append_val(sites, site);
  return arena_format(rewriter->scratch, " " MARK "(%u,", sites->len - 1);
}

static const char *intern(const Rewriter *rewriter, const char *text, size_t length) {
  return riffle_text(rewriter->host->pool, RIFFLE_STRING, text, length)->text;
}

/* The text of a key that is a name, or a plain string in brackets; else NULL. */
static const char *constant_key(const Rewriter *rewriter, const LuaToken *key) {
  if (key->kind == LUA_TOKEN_NAME) return intern(rewriter, key->text, key->length);
  const LuaToken *inside = key + 1;
  bool plain = key->span == 2 && inside->kind == LUA_TOKEN_STRING && *inside->text != '[' &&
               !memchr(inside->text, '\\', inside->length);
  return plain ? intern(rewriter, inside->text + 1, inside->length - 2) : NULL;
}

/* `key` is a name or an opening bracket. After it come `=` and a value. */
static WrittenField read_field(const Rewriter *rewriter, const LuaToken *key) {
  const LuaToken *last = token_ending_expression(key + key->span + 2);
  WrittenField field = {.position = {rewriter->path, key->line},
                        .key = constant_key(rewriter, key)};
  const LuaToken *inner = last;
  while (token_is(inner, ")") && token_is(key + key->span + 2, "(")) inner--;
  field.means_nil = token_is(inner, "nil");
  for (const LuaToken *token = key + key->span + 2; token < last; token += token->span + 1)
    field.means_nil |= token_is(token, "and");
  const LuaToken *first = key + key->span + 2;
  field.is_data = first->kind != LUA_TOKEN_NAME && !token_is(first, "function (");
  if (last->kind == LUA_TOKEN_NAME) field.last_name = intern(rewriter, last->text, last->length);
  field.is_variable = field.last_name && !token_is(last - 1, ".");
  field.copies =
      key->span == 2 && key[1].kind == LUA_TOKEN_NAME && field.is_variable && first == last;
  bool same_name = field.last_name && field.last_name == field.key;
  field.passes_on = key->reusable && (field.is_variable || same_name || token_is(last, "]"));
  return field;
}

static bool is_key(const LuaToken *token) {
  return (token->kind == LUA_TOKEN_NAME || token_is(token, "[")) &&
         token_is(token + token->span + 1, "=");
}

static const LuaToken *next_field(const LuaToken *field) {
  const LuaToken *after = token_ending_expression(is_key(field) ? field + field->span + 2 : field);
  return after + (token_is(after + 1, ", ;") ? 2 : 1);
}

static void refuse_repeated_keys(const Rewriter *rewriter, const WrittenField *fields,
                                 size_t count) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  for (const WrittenField *field = fields; field < fields + count; field++) {
    if (field->key && !g_hash_table_add(seen, (void *)field->key))
      control_halt(rewriter->host->control, STATUS_ERROR, rewriter->path, field->position.line,
                   REPEATED_KEY_FORMAT, field->key);
  }
}

/* The first entry with no key, in a table that is named as one of actors or checks. */
static const LuaToken *unnamed_routine(const LuaToken *brace) {
  if (!token_is(brace - 1, "=") ||
      !token_is(brace - 2, "actors invariants always reachable triggers"))
    return NULL;
  const LuaToken *token = brace + 1;
  while (token < brace + brace->span && is_key(token)) token = next_field(token);
  return token < brace + brace->span ? token : NULL;
}

static void mark_table(Rewriter *rewriter, const LuaToken *brace) {
  const LuaToken *end = brace + brace->span;
  const LuaToken *unnamed = unnamed_routine(brace);
  size_t count = unnamed != NULL;
  for (const LuaToken *token = brace + 1; token < end; token = next_field(token))
    count += is_key(token);
  if (count == 0) return;
  WrittenField *fields = ARENA_NEW(pool_arena(rewriter->host->pool), WrittenField, count);
  WrittenField *field = fields;
  if (unnamed) *field++ = (WrittenField){{rewriter->path, unnamed->line}, .key = UNNAMED_KEY};
  for (const LuaToken *token = brace + 1; token < end; token = next_field(token)) {
    if (!is_key(token)) continue;
    *field = read_field(rewriter, token);
    if (!field->key) {
      insert_after(rewriter, token, open_mark(rewriter, (Site){SITE_KEY, field, 1}));
      insert_before(rewriter, token + token->span, ")");
    }
    field++;
  }
  refuse_repeated_keys(rewriter, fields, count);
  insert_before(rewriter, brace, "(");
  insert_before(rewriter, brace, open_mark(rewriter, (Site){SITE_TABLE, fields, count}));
  /* A statement that begins with a parenthesis must not become a call of the table. */
  const LuaToken *before = brace - 1;
  bool is_argument = before->kind == LUA_TOKEN_NAME || before->kind == LUA_TOKEN_STRING ||
                     token_is(before, ") ] }");
  insert_after(rewriter, end, !is_argument && token_is(end + 1, "(") ? "));" : "))");
}

/* The token after the suffix that starts here: a field, an index or a call. NULL if none does. */
static const LuaToken *skip_suffix(const LuaToken *token) {
  if (token_is(token, ". :")) return token + 2;
  if (token->kind == LUA_TOKEN_STRING || token_is(token, "[ ( {")) return token + token->span + 1;
  return NULL;
}

/* A table that is named by a path alone can be named twice, which keeps it in Lua's messages. */
static void mark_key_of_path(Rewriter *rewriter, const LuaToken *first, const LuaToken *suffix) {
  const bool dotted = token_is(suffix, ".");
  WrittenField *field = ARENA_NEW(pool_arena(rewriter->host->pool), WrittenField, 1);
  *field = read_field(rewriter, suffix + dotted);
  /* Of several targets, the last does not get the first value. */
  field->means_nil |= token_is(first - 1, ",");
  g_autoptr(GString) call = g_string_new("[");
  g_string_append(call, open_mark(rewriter, (Site){SITE_ASSIGNMENT, field, 1}));
  for (const LuaToken *token = first; token < suffix; token++)
    g_string_append_len(call, token->text, token->length);
  replace(rewriter, suffix->text, 1, arena_format(rewriter->scratch, "%s,", call->str));
  if (dotted)
    replace(rewriter, suffix[1].text, suffix[1].length,
            arena_format(rewriter->scratch, "'%s')]", field->key));
  else
    insert_before(rewriter, suffix + suffix->span, ")");
}

/* Marks the assignment, if `first` begins the target of one and that target is a field. */
static void mark_assignment(Rewriter *rewriter, const LuaToken *first) {
  if (token_is(first - 1, ". : function goto local")) return;
  const LuaToken *suffix = NULL;
  const LuaToken *after = first + 1;
  bool is_path = true;
  for (; skip_suffix(after); after = skip_suffix(after)) {
    is_path &= !suffix || token_is(suffix, ".");
    suffix = after;
  }
  if (!suffix || !token_is(after, "=")) return;
  if (is_path) {
    mark_key_of_path(rewriter, first, suffix);
  } else {
    insert_before(rewriter, first, open_mark(rewriter, (Site){.kind = SITE_TARGET}));
    insert_before(rewriter, suffix, ")");
  }
}

/* Whether every mention of the local, from `first` to the end of its block, takes its length. */
static bool is_only_measured(const LuaToken *name, const LuaToken *first) {
  const LuaToken *nested_until = first - 1;
  for (const LuaToken *token = first; token->kind != LUA_TOKEN_EDGE; token++) {
    if (token > nested_until && token_is(token, "end")) break;
    nested_until = MAX(nested_until, token + token->span);
    const bool mentions =
        token->length == name->length && memcmp(token->text, name->text, name->length) == 0;
    if (mentions && (!token_is(token - 1, "#") || skip_suffix(token + 1))) return false;
  }
  return true;
}

/* Marks the handle, if it is asked for rows of which only the number is used. */
static void mark_count(Rewriter *rewriter, const LuaToken *handle) {
  if (!token_is(handle + 1, ":") || !token_is(handle + 2, "query")) return;
  const LuaToken *after = skip_suffix(handle + 3);
  if (skip_suffix(after)) return;
  const bool fills_local = token_is(handle - 1, "=") && token_is(handle - 3, "local") &&
                           token_ending_expression(handle) + 1 == after;
  if (!token_is(handle - 1, "#") && !(fills_local && is_only_measured(handle - 2, after))) return;
  insert_before(rewriter, handle, open_mark(rewriter, (Site){.kind = SITE_COUNT}));
  insert_after(rewriter, handle, ")");
}

/*
 * Refuses `function t.f` or `t.f = function` if the file has one such definition already. Both must
 * be sure to run, and `t` must stay the same table. `defined` has a set of fields for each name.
 */
static void note_definition(const Rewriter *rewriter, GHashTable *defined, const LuaToken *name) {
  /* A call may reach the table through an upvalue, as a helper that declares a scenario does. */
  if (!name->reusable && skip_suffix(name + 1) && !token_is(name + 1, ". [") &&
      !token_is(name - 1, "function"))
    g_hash_table_remove_all(defined);
  if (token_is(name - 1, ". :")) return;
  g_autofree char *table = g_strndup(name->text, name->length);
  const bool dotted = token_is(name + 1, ".");
  const LuaToken *after = token_is(name + 1, ". [") ? skip_suffix(name + 1) : NULL;
  const bool defines =
      after && (token_is(name - 1, "function")
                    ? !name[-1].in_block && token_is(after, "(")
                    : !name->in_block && token_is(after, "=") && token_is(after + 1, "function"));
  const char *key = defines ? constant_key(rewriter, name + 1 + dotted) : NULL;
  /* Any other mention may have used the first definition, or may make `t` another table. */
  if (!key) {
    g_hash_table_remove(defined, table);
    return;
  }
  GHashTable *keys = g_hash_table_lookup(defined, table);
  if (!keys)
    g_hash_table_insert(defined, g_steal_pointer(&table), keys = g_hash_table_new(NULL, NULL));
  if (!g_hash_table_add(keys, (void *)key))
    control_halt(rewriter->host->control, STATUS_ERROR, rewriter->path, name->line,
                 REPEATED_KEY_FORMAT, key);
}

static int compare_edits(const void *a, const void *b) {
  const SourceEdit *x = a;
  const SourceEdit *y = b;
  if (x->at != y->at) return x->at < y->at ? -1 : 1;
  return (x->removed > 0) - (y->removed > 0);
}

char *instrument_new(Host *host, const char *path, const char *source) {
  g_autoptr(Arena) scratch = arena_new();
  g_autoptr(GArray) edits = g_array_new(FALSE, FALSE, sizeof(SourceEdit));
  g_autoptr(GArray) tokens = tokens_scan_new(source);
  g_autoptr(GHashTable) defined =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
  Rewriter rewriter = {host, riffle_string(host->pool, path)->text, scratch, edits};
  for (const LuaToken *token = (LuaToken *)tokens->data + 1; token->kind != LUA_TOKEN_EDGE;
       token++) {
    if (token_is(token, "{")) mark_table(&rewriter, token);
    if (token->kind != LUA_TOKEN_NAME) continue;
    mark_assignment(&rewriter, token);
    mark_count(&rewriter, token);
    note_definition(&rewriter, defined, token);
    globals_note_name(host, rewriter.path, token);
  }
  globals_note_file(host, rewriter.path);
  /* The sort is stable, so what opens first at one place stays outermost. */
  g_array_sort(edits, compare_edits);
  GString *text = g_string_new("local " MARK " = ... return function(...) ");
  for (guint i = 0; i < edits->len; i++) {
    const SourceEdit *edit = &g_array_index(edits, SourceEdit, i);
    g_string_append(g_string_append_len(text, source, edit->at - source), edit->text);
    source = edit->at + edit->removed;
  }
  g_string_append(g_string_append(text, source), "\nend");
  return g_string_free(text, FALSE);
}
