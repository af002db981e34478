#include "rules/diff/digest.h"

#include "rules/eval/lookup.h"
#include "sim/base/pool.h"

#include <string.h>

enum { DIGEST_DIGITS = 24, DATABASE_SEGMENT = 1 };

struct Digester {
  riffle_pool *pool;
  Digest *functions; /* by Function.id, once known */
};

typedef struct Transcript {
  Digester *digester;
  const Match *match;
  GString *text;
  unsigned traits;
} Transcript;

Digester *digester_of(riffle_pool *pool, const Ruleset *ruleset) {
  Digester *digester = ARENA_NEW(pool_arena(pool), Digester, 1);
  *digester = (Digester){pool, ARENA_NEW(pool_arena(pool), Digest, ruleset->function_count)};
  return digester;
}

char *digest_new_short(const char *text) {
  char *digits = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
  digits[DIGEST_DIGITS] = '\0';
  return digits;
}

static Digest finish(const Transcript *transcript) {
  g_autofree char *digits = digest_new_short(transcript->text->str);
  return (Digest){riffle_string(transcript->digester->pool, digits)->text, transcript->traits};
}

/* Traits -------------------------------------------------------------------------------------- */

/* For a field of `request`, or for all of it if `name` is NULL. */
static unsigned traits_of_request(const char *name) {
  static const Digest FIELDS[] = {{"auth", TRAIT_AUTH},
                                  {"resource", TRAIT_WRITTEN | TRAIT_COMMIT},
                                  {"inTransaction", TRAIT_COMMIT},
                                  {"writeFields", TRAIT_MASK | TRAIT_COMMIT},
                                  {"transforms", TRAIT_MASK | TRAIT_COMMIT},
                                  {"fields", TRAIT_SELECTION},
                                  {"readFields", TRAIT_REST_ONLY | TRAIT_COMMIT},
                                  {"autoId", TRAIT_REST_ONLY},
                                  {"path", TRAIT_DATABASE}};
  unsigned traits = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++) {
    if (!name || strcmp(name, FIELDS[i].text) == 0) traits |= FIELDS[i].traits;
  }
  return traits;
}

static bool may_hold_database(const Match *match, const Expr *expr) {
  for (size_t i = 0; expr->kind == EXPR_WILDCARD && i < match->segment_count; i++) {
    const Segment *segment = &match->segments[i];
    if (segment->kind != SEGMENT_LITERAL && segment->slot == expr->slot)
      return i <= DATABASE_SEGMENT;
  }
  return false;
}

/* Whether it is a path that starts with /databases/$(database). */
static bool is_in_own_database(const Match *match, const Expr *expr) {
  return expr->kind == EXPR_PATH && expr->count > DATABASE_SEGMENT &&
         g_strcmp0(expr->operands[0]->name, "databases") == 0 &&
         may_hold_database(match, expr->operands[DATABASE_SEGMENT]);
}

static unsigned traits_of_node(const Match *match, const Expr *expr) {
  static const char *const SHOW_PATHS[] = {"__name__", "parent", "path", "segments", NULL};
  if (expr->kind == EXPR_REQUEST) return traits_of_request(NULL);
  if (lookup_is_called(expr))
    return TRAIT_LOOKUP | (g_str_has_suffix(expr->name, "After") ? TRAIT_COMMIT : 0);
  if (expr->kind == EXPR_METHOD && g_strcmp0(expr->name, "bind") == 0)
    return TRAIT_BINDING | TRAIT_DATABASE;
  const char *word = expr->kind == EXPR_LITERAL ? riffle_as_string(expr->literal, "") : expr->name;
  bool shows_database = (word && g_strv_contains(SHOW_PATHS, word)) ||
                        may_hold_database(match, expr) ||
                        (expr->kind == EXPR_PATH && !is_in_own_database(match, expr));
  return shows_database ? TRAIT_DATABASE : 0;
}

/* Transcripts --------------------------------------------------------------------------------- */

static void write_text(GString *out, const char *text, size_t length) {
  g_string_append_printf(out, "%zu:", length);
  for (size_t i = 0; i < length; i++) g_string_append_c(out, text[i] ? text[i] : '\\');
  for (size_t i = 0; i < length; i++) {
    if (!text[i]) g_string_append_printf(out, "#%zu", i);
  }
}

static void write_literal(GString *out, const riffle_value *literal) {
  switch (literal->type) {
  case RIFFLE_STRING:
  case RIFFLE_BYTES:
    write_text(g_string_append_c(out, literal->type == RIFFLE_STRING ? 's' : 'b'), literal->text,
               literal->length);
    break;
  case RIFFLE_FLOAT: g_string_append_printf(out, "f%a", literal->number); break;
  case RIFFLE_INTEGER: g_string_append_printf(out, "i%" G_GINT64_FORMAT, literal->integer); break;
  case RIFFLE_BOOLEAN: g_string_append(out, literal->boolean ? "true" : "false"); break;
  default: g_string_append(out, "null");
  }
}

static Digest digest_of_function(Digester *digester, const Function *function);

/* The traits of an operand that is `excused` do not count, since those of its parent say more. */
static void write_expr(Transcript *transcript, const Expr *expr, bool excused) {
  GString *out = transcript->text;
  if (!expr) {
    g_string_append(out, "()");
    return;
  }
  g_string_append_printf(out, "(%d ", expr->kind);
  if (expr->kind == EXPR_LITERAL) {
    write_literal(out, expr->literal);
  } else if (expr->kind == EXPR_CALL) {
    Digest function = digest_of_function(transcript->digester, expr->function);
    g_string_append(out, function.text);
    transcript->traits |= function.traits;
  } else if (expr->kind == EXPR_WILDCARD || expr->kind == EXPR_LOCAL) {
    g_string_append_printf(out, "%zu", expr->slot);
  } else if (expr->name) {
    write_text(out, expr->name, strlen(expr->name));
  }
  bool of_request = expr->kind == EXPR_FIELD && expr->operands[0]->kind == EXPR_REQUEST;
  if (!excused)
    transcript->traits |=
        of_request ? traits_of_request(expr->name) : traits_of_node(transcript->match, expr);
  bool own_database = is_in_own_database(transcript->match, expr);
  for (size_t i = 0; i < expr->count; i++)
    write_expr(transcript, expr->operands[i],
               of_request || (own_database && i == DATABASE_SEGMENT));
  g_string_append_c(out, ')');
}

static Digest digest_of_function(Digester *digester, const Function *function) {
  Digest *known = &digester->functions[function->id];
  if (known->text) return *known;
  g_autoptr(GString) text = g_string_new(NULL);
  Transcript transcript = {digester, function->match, text, 0};
  for (size_t i = 0; i < function->local_count; i++)
    write_expr(&transcript, function->locals[i].value, false);
  write_expr(&transcript, function->result, false);
  return *known = finish(&transcript);
}

Digest digest_of_expr(Digester *digester, const Match *match, const Expr *expr) {
  g_autoptr(GString) text = g_string_new(NULL);
  Transcript transcript = {digester, match, text, 0};
  write_expr(&transcript, expr, false);
  return finish(&transcript);
}

Digest digest_of_match(Digester *digester, const Match *match) {
  g_autoptr(GString) text = g_string_new(NULL);
  Transcript transcript = {digester, match, text, 0};
  for (size_t i = 0; i < match->segment_count; i++) {
    const Segment *segment = &match->segments[i];
    g_string_append_printf(text, "/%d ", segment->kind);
    if (segment->kind != SEGMENT_LITERAL) continue;
    write_text(text, segment->text, strlen(segment->text));
    if (i == DATABASE_SEGMENT) transcript.traits = TRAIT_DATABASE;
  }
  return finish(&transcript);
}
