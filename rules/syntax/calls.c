/* Which function each call means, and the limits on how functions call one another. */
#include "rules/syntax/parser.h"

static const void *definition_key(Parser *parser, const Match *match, const char *name) {
  const void *parts[] = {match, name};
  return pool_blob(parser->ruleset->pool, parts, sizeof parts);
}

bool calls_define(Parser *parser, Function *function) {
  const void *key = definition_key(parser, function->match, function->name);
  return g_hash_table_insert(parser->definitions, (void *)key, function) ||
         parser_fail(parser, function->span, "the function '%s' is already defined here",
                     function->name);
}

static void bind(Parser *parser, const CallSite *site) {
  Expr *call = site->call;
  for (const Match *scope = site->match; scope && !call->function; scope = scope->parent) {
    if (scope->function_count)
      call->function =
          g_hash_table_lookup(parser->definitions, definition_key(parser, scope, call->name));
  }
  if (call->function) call->kind = EXPR_CALL;
}

/* A function in the graph of calls. */
typedef struct Vertex {
  const CallSite *calls, *calls_end; /* those in its body */
  bool open;                         /* on the path being searched */
  int height;                        /* of its longest chain of calls, itself included; or 0 */
  const Function *deepest;           /* the next function of that chain */
} Vertex;

/* A depth-first search, on a stack of its own since a chain may be thousands long. */
static bool measure(Parser *parser, Vertex *vertices, const Function *start) {
  g_autoptr(GPtrArray) path = g_ptr_array_new();
  g_ptr_array_add(path, &vertices[start->id]);
  while (path->len) {
    Vertex *vertex = path->pdata[path->len - 1];
    vertex->height = MAX(vertex->height, 1);
    vertex->open = vertex->calls != vertex->calls_end;
    if (!vertex->open) {
      g_ptr_array_remove_index(path, path->len - 1);
      continue;
    }
    const Function *callee = vertex->calls->call->function;
    Vertex *next = callee ? &vertices[callee->id] : NULL;
    if (next && next->open)
      return parser_fail(parser, callee->span, "'%s' calls itself%s, which rules do not allow",
                         callee->name, next == vertex ? "" : " through other functions");
    if (next && !next->height) {
      g_ptr_array_add(path, next);
      continue;
    }
    if (next && next->height >= vertex->height) {
      vertex->height = next->height + 1;
      vertex->deepest = callee;
    }
    vertex->calls++;
  }
  return true;
}

bool calls_resolve(Parser *parser) {
  const Ruleset *ruleset = parser->ruleset;
  g_autofree Vertex *vertices = g_new0(Vertex, ruleset->function_count + 1);
  for (size_t i = 0; i < parser->call_sites->len; i++) {
    const CallSite *site = &g_array_index(parser->call_sites, CallSite, i);
    bind(parser, site);
    if (!site->caller) continue;
    Vertex *vertex = &vertices[site->caller->id];
    if (!vertex->calls) vertex->calls = site;
    vertex->calls_end = site + 1;
  }
  const Function *highest = NULL;
  for (size_t i = 0; i < ruleset->function_count; i++) {
    if (!measure(parser, vertices, ruleset->functions[i])) return false;
    if (!highest || vertices[i].height > vertices[highest->id].height)
      highest = ruleset->functions[i];
  }
  const Function *too_deep = highest;
  for (int depth = 0; too_deep && depth < RULES_MAX_CALL_DEPTH; depth++)
    too_deep = vertices[too_deep->id].deepest;
  return !too_deep ||
         parser_fail(parser, too_deep->span, "calls from '%s' to '%s' nest over %d deep",
                     highest->name, too_deep->name, RULES_MAX_CALL_DEPTH);
}
