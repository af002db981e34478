#include "rules/documents/query.h"

#include "rules/documents/document.h"
#include "rules/documents/path.h"

#include <string.h>

static const char *const OPERATORS[] = {
    "==", "!=", "<", "<=", ">", ">=", "array-contains", "in", "not-in", "array-contains-any", NULL};

const char *filter_op_name(FilterOp op) {
  return OPERATORS[op];
}

size_t query_branch_count(const Query *query) {
  return MAX(query->branch_count, 1);
}

Conjunction query_branch(const Query *query, size_t index) {
  g_assert(index < query_branch_count(query));
  if (query->branch_count > 0) return query->branches[index];
  return (Conjunction){query->filters, query->filter_count};
}

size_t conjunction_alternatives(Conjunction conjunction) {
  size_t count = 1;
  for (size_t i = 0; i < conjunction.count && count <= QUERY_MAX_DISJUNCTIONS; i++) {
    const Filter *filter = &conjunction.filters[i];
    if (filter->op == FILTER_IN || filter->op == FILTER_ARRAY_CONTAINS_ANY)
      count *= filter->value->length;
  }
  return count;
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
    return problem_set(parser->problem, "a filter must be [field, operator, value], or a map of "
                                        "'any' or 'all' to a list of filters");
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

/* Records a query that is well formed, but that Firestore does not run. */
static bool refuse(const QueryParser *parser, const char *cause) {
  parser->query->refused = true;
  return problem_set(parser->problem, "%s", cause);
}

static bool refuse_alternatives(const QueryParser *parser) {
  return refuse(parser,
                arena_format(parser->arena,
                             "'any', 'in' and 'array-contains-any' give over %d alternatives",
                             QUERY_MAX_DISJUNCTIONS));
}

static size_t count_uses(Conjunction conjunction, FilterOp first, FilterOp second) {
  size_t uses = 0;
  for (size_t i = 0; i < conjunction.count; i++)
    uses += conjunction.filters[i].op == first || conjunction.filters[i].op == second;
  return uses;
}

static bool check_combination(const QueryParser *parser) {
  const Query *query = parser->query;
  const Conjunction all = {query->filters, query->filter_count};
  size_t alternatives = 0;
  for (size_t i = 0; i < query_branch_count(query); i++) {
    const Conjunction branch = query_branch(query, i);
    alternatives += conjunction_alternatives(branch);
    if (alternatives > QUERY_MAX_DISJUNCTIONS) return refuse_alternatives(parser);
    if (count_uses(branch, FILTER_ARRAY_CONTAINS, FILTER_ARRAY_CONTAINS_ANY) > 1)
      return refuse(parser, "a query takes one 'array-contains' or 'array-contains-any'");
  }
  if (count_uses(all, FILTER_NOT_EQUAL, FILTER_NOT_IN) > 1)
    return refuse(parser, "a query takes one '!=' or 'not-in'");
  for (size_t i = 0; i < all.count; i++) {
    if (all.filters[i].op != FILTER_NOT_IN) continue;
    if (all.filters[i].value->length > QUERY_MAX_NOT_IN)
      return refuse(parser, arena_format(parser->arena, "'not-in' takes at most %d values",
                                         QUERY_MAX_NOT_IN));
    if (query->branch_count > 0 || count_uses(all, FILTER_IN, FILTER_ARRAY_CONTAINS_ANY) > 0)
      return refuse(parser, "'not-in' cannot be used with 'in', 'array-contains-any' or 'any'");
  }
  return true;
}

/* The filters of a query as they are read. A *form* is an array of branches, each of Filters. */
typedef struct FilterReader {
  const QueryParser *parser;
  GArray *leaves;
  bool has_any;
} FilterReader;

static GPtrArray *form_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

/* Makes `form` the conjunction of itself and `other`. */
static void form_multiply(GPtrArray *form, const GPtrArray *other) {
  const guint count = form->len;
  for (guint i = count; i < count * other->len; i++)
    g_ptr_array_add(form, g_array_copy(form->pdata[i % count]));
  for (guint i = 0; i < form->len; i++) {
    const GArray *factor = other->pdata[i / count];
    g_array_append_vals(form->pdata[i], factor->data, factor->len);
  }
}

static GPtrArray *read_clause_new(FilterReader *reader, const riffle_value *clause);

static GPtrArray *read_clauses_new(FilterReader *reader, const riffle_value *clauses, bool any) {
  g_autoptr(GPtrArray) form = form_new();
  if (!any) g_ptr_array_add(form, g_array_new(FALSE, FALSE, sizeof(Filter)));
  reader->has_any |= any;
  for (size_t i = 0; i < clauses->length; i++) {
    g_autoptr(GPtrArray) part = read_clause_new(reader, clauses->items[i]);
    if (!part) return NULL;
    if (any)
      g_ptr_array_extend_and_steal(form, g_steal_pointer(&part));
    else
      form_multiply(form, part);
    if (form->len > QUERY_MAX_DISJUNCTIONS) {
      refuse_alternatives(reader->parser);
      return NULL;
    }
  }
  if (form->len == 0) refuse(reader->parser, "'any' needs at least one filter");
  return form->len > 0 ? g_steal_pointer(&form) : NULL;
}

static GPtrArray *read_clause_new(FilterReader *reader, const riffle_value *clause) {
  const riffle_value *any = riffle_find(clause, "any");
  const riffle_value *members = any ? any : riffle_find(clause, "all");
  if (members && clause->length == 1 && is_list(members))
    return read_clauses_new(reader, members, any != NULL);
  Filter filter = {0};
  if (!parse_filter(reader->parser, clause, &filter)) return NULL;
  g_array_append_val(reader->leaves, filter);
  GPtrArray *form = form_new();
  g_ptr_array_add(form, g_array_append_val(g_array_new(FALSE, FALSE, sizeof(Filter)), filter));
  return form;
}

static Conjunction keep_filters(Arena *arena, const GArray *filters) {
  Filter *kept = ARENA_NEW(arena, Filter, filters->len);
  for (guint i = 0; i < filters->len; i++) kept[i] = g_array_index(filters, Filter, i);
  return (Conjunction){kept, filters->len};
}

static bool parse_filters(const QueryParser *parser, const riffle_value *where) {
  if (!is_list(where)) return problem_set(parser->problem, "'where' must be a list of filters");
  g_autoptr(GArray) leaves = g_array_new(FALSE, FALSE, sizeof(Filter));
  FilterReader reader = {parser, leaves, false};
  g_autoptr(GPtrArray) form = read_clauses_new(&reader, where, false);
  if (!form) return false;
  Query *query = parser->query;
  query->filters = keep_filters(parser->arena, leaves).filters;
  query->filter_count = leaves->len;
  query->branch_count = reader.has_any ? form->len : 0;
  Conjunction *branches = ARENA_NEW(parser->arena, Conjunction, query->branch_count);
  for (size_t i = 0; i < query->branch_count; i++)
    branches[i] = keep_filters(parser->arena, form->pdata[i]);
  query->branches = branches;
  return check_combination(parser);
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

/* `keys` name the inclusive and the exclusive form of one end. */
static bool parse_cursor(const QueryParser *parser, const riffle_value *options,
                         const char *const keys[2], Cursor *cursor) {
  const riffle_value *at = riffle_find(options, keys[0]);
  const riffle_value *past = riffle_find(options, keys[1]);
  const riffle_value *given = at ? at : past;
  if (!given) return true;
  if (at && past)
    return problem_set(parser->problem, "a query takes '%s' or '%s', not both", keys[0], keys[1]);
  if (!is_list(given))
    return problem_set(parser->problem, "'%s' must be a list of values", keys[at ? 0 : 1]);
  if (given->length > parser->query->ordering_count)
    return refuse(parser, "a cursor has more values than the query has fields in 'order_by'");
  const riffle_value **values = ARENA_NEW(parser->arena, const riffle_value *, given->length);
  for (size_t i = 0; i < given->length; i++) {
    values[i] = given->items[i];
    if (field_path_is_name(parser->query->orderings[i].field))
      values[i] = as_reference(parser, values[i]);
    if (!values[i] || !check_operand(values[i], 1, parser->problem)) return false;
  }
  *cursor = (Cursor){riffle_list(parser->pool, values, given->length), at != NULL};
  return true;
}

static bool parse_count(const riffle_value *options, const char *key, int64_t *count,
                        Problem *problem) {
  const riffle_value *given = riffle_find(options, key);
  if (!given) return true;
  *count = riffle_as_integer(given, -1);
  return (*count >= 0 && *count <= INT32_MAX) ||
         problem_set(problem, "'%s' must be an integer from 0 to %d", key, INT32_MAX);
}

bool query_parse(riffle_pool *pool, Arena *arena, const riffle_value *collection,
                 const riffle_value *options, Query *query, Problem *problem) {
  static const char *const KEYS[] = {"where",    "order_by",    "limit",  "group",      "offset",
                                     "start_at", "start_after", "end_at", "end_before", NULL};
  static const char *const STARTS[] = {"start_at", "start_after"};
  static const char *const ENDS[] = {"end_at", "end_before"};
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
  if (!parse_count(options, "limit", &query->limit, problem) ||
      !parse_count(options, "offset", &query->offset, problem))
    return false;
  const QueryParser parser = {pool, arena, query, problem};
  const riffle_value *where = riffle_find(options, "where");
  const riffle_value *order_by = riffle_find(options, "order_by");
  return (!where || parse_filters(&parser, where)) &&
         (!order_by || parse_orderings(&parser, order_by)) &&
         parse_cursor(&parser, options, STARTS, &query->start) &&
         parse_cursor(&parser, options, ENDS, &query->end);
}
