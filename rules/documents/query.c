#include "rules/documents/query.h"

#include "rules/documents/document.h"
#include "rules/documents/path.h"

#include <string.h>

static const char *const OPERATORS[] = {
    "==", "!=", "<", "<=", ">", ">=", "array-contains", "in", "not-in", "array-contains-any", NULL};

const char *filter_op_name(FilterOp op) {
  return OPERATORS[op];
}

typedef struct QueryParser {
  riffle_pool *pool;
  Arena *arena;
  Query *query;
  Problem *problem;
} QueryParser;

/* An empty Lua table arrives as a map. */
static bool is_list(const riffle_value *value) {
  return value->type == RIFFLE_LIST || (value->type == RIFFLE_MAP && value->length == 0);
}

/* The SDKs take a document's id, or in a group its path, where Firestore needs a reference. */
static const riffle_value *as_reference(const QueryParser *parser, const riffle_value *name) {
  if (name->type == RIFFLE_STRING && !parser->query->group)
    name = riffle_format(parser->pool, "%s/%s", parser->query->collection->text, name->text);
  if (!document_path_check(name, parser->problem)) return NULL;
  return riffle_text(parser->pool, RIFFLE_REFERENCE, name->text, name->length);
}

/* Unlike a document, a filter may hold an array directly in an array. */
static bool check_operand(const riffle_value *value, size_t depth, Problem *problem) {
  if (value->type != RIFFLE_LIST || depth > DOCUMENT_MAX_DEPTH)
    return document_check_value(value, depth, problem);
  for (size_t i = 0; i < value->length; i++) {
    if (!check_operand(value->items[i], depth + 1, problem)) return false;
  }
  return true;
}

static bool parse_operand(const QueryParser *parser, const riffle_value *operand, Filter *filter) {
  bool many = filter->op >= FILTER_IN;
  if (many && !riffle_item(operand, 0))
    return problem_set(parser->problem, "'%s' needs a list that is not empty",
                       OPERATORS[filter->op]);
  size_t count = many ? operand->length : 1;
  const riffle_value **values = ARENA_NEW(parser->arena, const riffle_value *, count);
  for (size_t i = 0; i < count; i++) {
    values[i] = many ? operand->items[i] : operand;
    if (field_path_is_name(filter->field)) values[i] = as_reference(parser, values[i]);
    if (!values[i] || !check_operand(values[i], 1, parser->problem)) return false;
  }
  filter->value = many ? riffle_list(parser->pool, values, count) : values[0];
  return true;
}

static bool parse_filter(const QueryParser *parser, const riffle_value *clause, Filter *filter) {
  const char *op = riffle_as_string(riffle_item(clause, 1), NULL);
  if (!op || clause->length != 3)
    return problem_set(parser->problem, "a filter must be [field, operator, value]");
  filter->field = field_path_parse(parser->pool, clause->items[0], parser->problem);
  if (!filter->field) return false;
  if (filter->field->length > DOCUMENT_MAX_DEPTH + 1)
    return document_check_value(clause->items[2], filter->field->length, parser->problem);
  if (!g_strv_contains(OPERATORS, op)) {
    g_autofree char *known = g_strjoinv(" ", (char **)OPERATORS);
    return problem_set(parser->problem, "unknown operator '%s'; the operators are %s", op, known);
  }
  while (strcmp(OPERATORS[filter->op], op) != 0) filter->op++;
  return parse_operand(parser, clause->items[2], filter);
}

static bool check_combination(const Query *query, Problem *problem) {
  size_t uses[G_N_ELEMENTS(OPERATORS)] = {0};
  size_t disjunctions = 1;
  for (size_t i = 0; i < query->filter_count; i++) {
    const Filter *filter = &query->filters[i];
    uses[filter->op]++;
    if (filter->op == FILTER_NOT_IN && filter->value->length > QUERY_MAX_NOT_IN)
      return problem_set(problem, "'not-in' takes at most %d values", QUERY_MAX_NOT_IN);
    if (filter->op == FILTER_IN || filter->op == FILTER_ARRAY_CONTAINS_ANY)
      disjunctions *= filter->value->length;
    if (disjunctions > QUERY_MAX_DISJUNCTIONS)
      return problem_set(problem, "'in' and 'array-contains-any' give over %d alternatives",
                         QUERY_MAX_DISJUNCTIONS);
  }
  if (uses[FILTER_ARRAY_CONTAINS] + uses[FILTER_ARRAY_CONTAINS_ANY] > 1)
    return problem_set(problem, "a query takes one 'array-contains' or 'array-contains-any'");
  if (uses[FILTER_NOT_EQUAL] + uses[FILTER_NOT_IN] > 1)
    return problem_set(problem, "a query takes one '!=' or 'not-in'");
  if (uses[FILTER_NOT_IN] && uses[FILTER_IN] + uses[FILTER_ARRAY_CONTAINS_ANY])
    return problem_set(problem, "'not-in' cannot be used with 'in' or 'array-contains-any'");
  return true;
}

static bool parse_filters(const QueryParser *parser, const riffle_value *where) {
  if (!is_list(where)) return problem_set(parser->problem, "'where' must be a list of filters");
  Filter *filters = ARENA_NEW(parser->arena, Filter, where->length);
  for (size_t i = 0; i < where->length; i++) {
    if (!parse_filter(parser, where->items[i], &filters[i])) return false;
  }
  parser->query->filters = filters;
  parser->query->filter_count = where->length;
  parser->query->refused = !check_combination(parser->query, parser->problem);
  return !parser->query->refused;
}

static bool is_direction(const riffle_value *value) {
  const char *text = riffle_as_string(value, "");
  return strcmp(text, "asc") == 0 || strcmp(text, "desc") == 0;
}

static bool parse_ordering(const QueryParser *parser, const riffle_value *clause,
                           Ordering *ordering) {
  const riffle_value *direction = riffle_item(clause, 1);
  if (riffle_item(clause, 2) || (direction && !is_direction(direction)))
    return problem_set(parser->problem, "an ordering must be [field, \"asc\" or \"desc\"]");
  const riffle_value *field = clause->type == RIFFLE_LIST ? riffle_item(clause, 0) : clause;
  ordering->field = field_path_parse(parser->pool, field, parser->problem);
  ordering->descending = direction && direction->text[0] == 'd';
  if (!ordering->field) return false;
  /* As a field's name, "n desc" would quietly drop every document from the answer. */
  const char *word = strrchr(field->text, ' ');
  if (!word || (g_ascii_strcasecmp(word, " asc") != 0 && g_ascii_strcasecmp(word, " desc") != 0))
    return true;
  return problem_set(parser->problem,
                     "the ordering '%s' must give its field and its direction apart; a field of "
                     "that name goes in backquotes",
                     field->text);
}

static bool parse_orderings(const QueryParser *parser, const riffle_value *order_by) {
  if (!is_list(order_by) || is_direction(riffle_item(order_by, 1)))
    order_by = RIFFLE_LIST_OF(parser->pool, order_by);
  Ordering *orderings = ARENA_NEW(parser->arena, Ordering, order_by->length);
  for (size_t i = 0; i < order_by->length; i++) {
    if (!parse_ordering(parser, order_by->items[i], &orderings[i])) return false;
  }
  parser->query->orderings = orderings;
  parser->query->ordering_count = order_by->length;
  return true;
}

bool query_parse(riffle_pool *pool, Arena *arena, const riffle_value *collection,
                 const riffle_value *options, Query *query, Problem *problem) {
  static const char *const KEYS[] = {"where", "order_by", "limit", "group", NULL};
  *query = (Query){.collection = collection, .limit = QUERY_NO_LIMIT};
  if (!collection_path_check(collection, problem)) return false;
  if (!options) return true;
  if (options->type != RIFFLE_MAP) return problem_set(problem, "a query's options must be a map");
  for (size_t i = 0; i < options->length; i++) {
    const char *key = options->fields[i].key->text;
    if (!g_strv_contains(KEYS, key)) return problem_unknown(problem, "query option", key, KEYS);
  }
  const riffle_value *group = riffle_find(options, "group");
  if (group && group->type != RIFFLE_BOOLEAN)
    return problem_set(problem, "'group' must be true or false");
  query->group = group && group->boolean;
  const riffle_value *limit = riffle_find(options, "limit");
  query->limit = riffle_as_integer(limit, QUERY_NO_LIMIT);
  if (limit && (query->limit < 0 || query->limit > INT32_MAX))
    return problem_set(problem, "'limit' must be an integer from 0 to %d", INT32_MAX);
  const QueryParser parser = {pool, arena, query, problem};
  const riffle_value *where = riffle_find(options, "where");
  const riffle_value *order_by = riffle_find(options, "order_by");
  return (!where || parse_filters(&parser, where)) &&
         (!order_by || parse_orderings(&parser, order_by));
}
