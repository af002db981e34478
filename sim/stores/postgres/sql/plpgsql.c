/* A recursive descent over the statements of PL/pgSQL. */
#include "sim/stores/postgres/sql/plpgsql_tokens.h"

#include <string.h>

enum { MAX_STATEMENT_DEPTH = 60 };

#define NEW(parser, type) ARENA_NEW((parser)->arena, type, 1)

typedef void StatementParser(PlParser *parser, PlStatement *statement);

static const PlStatement *parse_statements(PlParser *parser);

/* Pieces --------------------------------------------------------------------------------------- */

static PlSql *parse_expression(PlParser *parser, const char *until) {
  return pl_sql(parser, "SELECT ", until);
}

/* `until` includes the comma. */
static const PlSql *parse_expressions(PlParser *parser, const char *until) {
  PlSql *first = parse_expression(parser, until);
  for (PlSql *last = first; pl_accept(parser, ", "); last = last->next)
    last->next = parse_expression(parser, until);
  return first;
}

static PlTarget *parse_target(PlParser *parser) {
  PlTarget *target = NEW(parser, PlTarget);
  do target->names[target->count++] = pl_name(parser);
  while (target->count < G_N_ELEMENTS(target->names) && pl_accept(parser, ". "));
  return target;
}

static const PlTarget *parse_targets(PlParser *parser) {
  PlTarget *first = parse_target(parser);
  for (PlTarget *last = first; pl_accept(parser, ", "); last = last->next)
    last->next = parse_target(parser);
  return first;
}

static void parse_into(PlParser *parser, PlStatement *statement) {
  statement->is_strict = pl_accept(parser, "strict ");
  statement->targets = parse_targets(parser);
}

static void unsupported(PlParser *parser, PlStatement *statement, const char *feature) {
  statement->kind = PL_UNSUPPORTED;
  statement->word = feature;
  parser->at = pl_find(parser, "");
}

/* A query, or EXECUTE with its USING. */
static void parse_query(PlParser *parser, PlStatement *statement) {
  statement->is_dynamic = pl_accept(parser, "execute ");
  bool loops = statement->kind == PL_FOR;
  if (!statement->is_dynamic) {
    statement->sql = pl_sql(parser, "", loops ? "loop " : "");
    return;
  }
  statement->sql = parse_expression(parser, loops ? "using loop " : "using ");
  if (pl_accept(parser, "using "))
    statement->arguments = parse_expressions(parser, loops ? ", loop " : ", ");
}

/* Declarations --------------------------------------------------------------------------------- */

static void parse_type(PlParser *parser, PlDeclaration *declaration) {
  static const char END[] = "collate not default := = , ) ";
  const PlToken *end = pl_find(parser, END);
  if (pl_find(parser, "% ") < end) {
    declaration->like = parse_target(parser);
    pl_expect(parser, "% ");
    declaration->form = pl_token_is(parser->at, "type ") ? PL_TYPE_OF : PL_TYPE_ROW;
    pl_expect(parser, "type rowtype ");
    declaration->is_array = pl_accept(parser, "[ ");
    if (declaration->is_array) pl_expect(parser, "] ");
  } else if (end == parser->at + 1 && pl_accept(parser, "record refcursor ")) {
    declaration->form = PL_TYPE_RECORD;
  } else {
    declaration->type = pl_sql(parser, "SELECT NULL::", END);
  }
}

static PlDeclaration *begin_declaration(PlParser *parser) {
  PlDeclaration *declaration = NEW(parser, PlDeclaration);
  declaration->line = parser->at->line;
  declaration->name = pl_name(parser);
  return declaration;
}

static void parse_cursor(PlParser *parser, PlDeclaration *cursor) {
  cursor->form = PL_TYPE_RECORD;
  while (pl_accept(parser, "no scroll ")) {
  }
  pl_expect(parser, "cursor ");
  if (pl_accept(parser, "( ")) {
    PlDeclaration *first = NULL;
    PlDeclaration **tail = &first;
    do {
      parse_type(parser, *tail = begin_declaration(parser));
      tail = &(*tail)->next;
    } while (pl_accept(parser, ", "));
    pl_expect(parser, ") ");
    cursor->parameters = first;
  }
  pl_expect(parser, "for is ");
  cursor->query = pl_sql(parser, "", "");
}

static void parse_variable(PlParser *parser, PlDeclaration *declaration) {
  declaration->is_constant = pl_accept(parser, "constant ");
  parse_type(parser, declaration);
  if (pl_accept(parser, "collate ")) parse_target(parser);
  declaration->not_null = pl_accept(parser, "not ");
  if (declaration->not_null) pl_expect(parser, "null ");
  if (pl_accept(parser, "default := = ")) declaration->initial = parse_expression(parser, "");
}

static const PlDeclaration *parse_declarations(PlParser *parser) {
  PlDeclaration *first = NULL;
  PlDeclaration **tail = &first;
  while (parser->at < parser->last && !pl_token_is(parser->at, "begin ")) {
    if (pl_accept(parser, "declare ")) continue;
    PlDeclaration *declaration = *tail = begin_declaration(parser);
    tail = &declaration->next;
    if (pl_accept(parser, "alias ")) {
      pl_expect(parser, "for ");
      declaration->alias = parse_target(parser);
    } else if (pl_token_is(parser->at, "no scroll cursor ")) {
      parse_cursor(parser, declaration);
    } else {
      parse_variable(parser, declaration);
    }
    pl_expect(parser, "; ");
  }
  return first;
}

/* Blocks and branches -------------------------------------------------------------------------- */

static const char *parse_condition(PlParser *parser) {
  if (pl_accept(parser, "sqlstate ")) {
    const char *word = parser->at->word;
    if (strlen(word) == 7 && *word == '\'' && strspn(word + 1, G_CSET_DIGITS G_CSET_A_2_Z) == 5)
      return arena_copy(parser->arena, parser->at++->word + 1, 5);
    pl_fail(parser, "42601", "invalid SQLSTATE code");
    return "";
  }
  const char *code = parser->at->name ? plpgsql_condition_code(parser->at->name) : NULL;
  if (!code)
    pl_fail(
        parser, "42704",
        arena_format(parser->arena, "unrecognized exception condition \"%s\"", parser->at->word));
  pl_name(parser);
  return code ? code : "";
}

static const PlClause *parse_handlers(PlParser *parser) {
  PlClause *first = NULL;
  for (PlClause **tail = &first; pl_accept(parser, "when "); tail = &(*tail)->next) {
    g_autoptr(GString) codes = g_string_new(NULL);
    do
      g_string_append_printf(codes, "%s ",
                             pl_accept(parser, "others ") ? PL_OTHERS : parse_condition(parser));
    while (pl_accept(parser, "or "));
    pl_expect(parser, "then ");
    *tail = NEW(parser, PlClause);
    (*tail)->word = arena_copy(parser->arena, codes->str, codes->len);
    (*tail)->body = parse_statements(parser);
  }
  return first ? first : pl_unexpected(parser);
}

static void parse_end_label(PlParser *parser, const PlStatement *statement) {
  if (parser->at->name && g_strcmp0(parser->at->name, statement->label) == 0) parser->at++;
}

static void parse_block(PlParser *parser, PlStatement *statement) {
  statement->kind = PL_BLOCK;
  statement->head = "DECLARE";
  if (pl_token_is(parser->at, "declare ")) statement->declarations = parse_declarations(parser);
  pl_expect(parser, "begin ");
  statement->body = parse_statements(parser);
  if (pl_accept(parser, "exception ")) statement->clauses = parse_handlers(parser);
  pl_expect(parser, "end ");
  parse_end_label(parser, statement);
}

static PlClause *parse_branch(PlParser *parser, const PlStatement *statement) {
  PlClause *branch = NEW(parser, PlClause);
  PlSql *sql =
      pl_sql(parser, statement->sql ? "SELECT \"" PL_CASE_VARIABLE "\" IN (" : "SELECT ", "then ");
  if (statement->sql) sql->text = arena_format(parser->arena, "%s)", sql->text);
  pl_expect(parser, "then ");
  branch->sql = sql;
  branch->body = parse_statements(parser);
  return branch;
}

static void parse_branches(PlParser *parser, PlStatement *statement) {
  bool is_case = statement->kind == PL_CASE;
  statement->head = pl_text(parser, parser->at - 1, pl_find(parser, "then "));
  if (is_case && !pl_token_is(parser->at, "when "))
    statement->sql = parse_expression(parser, "when ");
  if (is_case) pl_expect(parser, "when ");
  PlClause *last = parse_branch(parser, statement);
  statement->clauses = last;
  for (; pl_accept(parser, is_case ? "when " : "elsif elseif "); last = last->next)
    last->next = parse_branch(parser, statement);
  if (pl_accept(parser, "else ")) {
    last->next = NEW(parser, PlClause);
    last->next->body = parse_statements(parser);
  }
  pl_expect(parser, "end ");
  pl_expect(parser, is_case ? "case " : "if ");
}

/* Loops ---------------------------------------------------------------------------------------- */

static void parse_cursor_arguments(PlParser *parser, PlStatement *statement) {
  if (!pl_accept(parser, "( ")) return;
  if (pl_find(parser, ":= => ") < pl_find(parser, ") ")) {
    statement->kind = PL_UNSUPPORTED;
    statement->word = "a cursor with named arguments";
  }
  statement->arguments = parse_expressions(parser, ", ) ");
  pl_expect(parser, ") ");
}

static void parse_for(PlParser *parser, PlStatement *statement) {
  statement->targets = parse_targets(parser);
  pl_expect(parser, "in ");
  if (pl_token_is(pl_find(parser, ".. loop "), ".. ")) {
    statement->kind = PL_COUNT;
    statement->is_reverse = pl_accept(parser, "reverse ");
    PlSql *first = parse_expression(parser, ".. ");
    pl_expect(parser, ".. ");
    first->next = parse_expression(parser, "by loop ");
    if (pl_accept(parser, "by ")) first->next->next = parse_expression(parser, "loop ");
    statement->arguments = first;
  } else if (parser->at->name && !pl_token_is(parser->at, "select values execute ") &&
             pl_token_is(pl_peek(parser, 1), "( loop ")) {
    statement->word = pl_name(parser);
    parse_cursor_arguments(parser, statement);
  } else {
    parse_query(parser, statement);
  }
}

static void parse_foreach(PlParser *parser, PlStatement *statement) {
  statement->targets = parse_targets(parser);
  if (pl_accept(parser, "slice ")) {
    statement->kind = PL_UNSUPPORTED;
    statement->word = "FOREACH with SLICE";
    parser->at = pl_peek(parser, 1);
  }
  pl_expect(parser, "in ");
  pl_expect(parser, "array ");
  statement->sql = parse_expression(parser, "loop ");
}

static void parse_loop(PlParser *parser, PlStatement *statement) {
  const PlToken *first = parser->at - 1;
  if (pl_token_is(first, "while ")) statement->sql = parse_expression(parser, "loop ");
  if (pl_token_is(first, "for ")) parse_for(parser, statement);
  if (pl_token_is(first, "foreach ")) parse_foreach(parser, statement);
  if (!pl_token_is(first, "loop ")) pl_expect(parser, "loop ");
  statement->head = pl_text(parser, first, parser->at);
  statement->body = parse_statements(parser);
  pl_expect(parser, "end ");
  pl_expect(parser, "loop ");
  parse_end_label(parser, statement);
}

static void parse_exit(PlParser *parser, PlStatement *statement) {
  if (!pl_token_is(parser->at, "when ; ")) statement->label = pl_name(parser);
  if (pl_accept(parser, "when ")) statement->sql = parse_expression(parser, "");
}

/* Simple statements ---------------------------------------------------------------------------- */

static void parse_return(PlParser *parser, PlStatement *statement) {
  if (pl_accept(parser, "query ")) {
    statement->kind = PL_RETURN_QUERY;
    parse_query(parser, statement);
    return;
  }
  if (pl_accept(parser, "next ")) statement->kind = PL_RETURN_NEXT;
  if (!pl_token_is(parser->at, "; ")) statement->sql = parse_expression(parser, "");
}

static void parse_raise(PlParser *parser, PlStatement *statement) {
  if (pl_token_is(parser->at, "; ")) return;
  statement->is_notice = pl_accept(parser, "debug log info notice warning ");
  if (!statement->is_notice) pl_accept(parser, "exception ");
  if (parser->at->is_string) {
    statement->sql = parse_expression(parser, ", using ");
    if (pl_accept(parser, ", ")) statement->arguments = parse_expressions(parser, ", using ");
  } else if (!pl_token_is(parser->at, "using ")) {
    statement->label = pl_token_is(parser->at, "sqlstate ") ? NULL : parser->at->name;
    statement->word = parse_condition(parser);
  }
  if (!pl_accept(parser, "using ")) return;
  PlClause *first = NULL;
  PlClause **tail = &first;
  do {
    *tail = NEW(parser, PlClause);
    (*tail)->word = parser->at->word;
    pl_expect(parser, "errcode message detail hint column constraint datatype table schema ");
    pl_expect(parser, "= := ");
    (*tail)->sql = parse_expression(parser, ", ");
    tail = &(*tail)->next;
  } while (pl_accept(parser, ", "));
  statement->clauses = first;
}

static void parse_assert(PlParser *parser, PlStatement *statement) {
  statement->sql = parse_expression(parser, ", ");
  if (pl_accept(parser, ", ")) statement->arguments = parse_expression(parser, "");
}

static void parse_perform(PlParser *parser, PlStatement *statement) {
  statement->sql = parse_expression(parser, "");
}

static void parse_execute(PlParser *parser, PlStatement *statement) {
  statement->is_dynamic = true;
  statement->sql = parse_expression(parser, "into using ");
  for (;;) {
    if (!statement->targets && pl_accept(parser, "into "))
      parse_into(parser, statement);
    else if (!statement->arguments && pl_accept(parser, "using "))
      statement->arguments = parse_expressions(parser, ", into ");
    else
      return;
  }
}

static void parse_diagnostics(PlParser *parser, PlStatement *statement) {
  statement->is_stacked = pl_accept(parser, "stacked ");
  if (!statement->is_stacked) pl_accept(parser, "current ");
  pl_expect(parser, "diagnostics ");
  PlClause *first = NULL;
  PlClause **tail = &first;
  do {
    *tail = NEW(parser, PlClause);
    (*tail)->target = parse_target(parser);
    pl_expect(parser, "= := ");
    (*tail)->word = pl_name(parser);
    tail = &(*tail)->next;
  } while (pl_accept(parser, ", "));
  statement->clauses = first;
}

static void parse_open(PlParser *parser, PlStatement *statement) {
  statement->word = pl_name(parser);
  while (pl_accept(parser, "no scroll ")) {
  }
  if (pl_accept(parser, "for "))
    parse_query(parser, statement);
  else
    parse_cursor_arguments(parser, statement);
}

static void parse_fetch(PlParser *parser, PlStatement *statement) {
  pl_accept(parser, "next forward ");
  pl_accept(parser, "from in ");
  if (!pl_token_is(pl_peek(parser, 1), "into ; ")) {
    unsupported(parser, statement, "moving a cursor other than to its next row");
    return;
  }
  statement->word = pl_name(parser);
  if (pl_accept(parser, "into ")) statement->targets = parse_targets(parser);
}

static void parse_close(PlParser *parser, PlStatement *statement) {
  statement->word = pl_name(parser);
}

static void parse_commit(PlParser *parser, PlStatement *statement) {
  if (statement->kind == PL_COMMIT)
    parser->at = pl_find(parser, "");
  else
    unsupported(parser, statement, "ROLLBACK in a procedure or a DO block");
}

static bool is_assignment(const PlParser *parser) {
  size_t ahead = 1;
  while (pl_token_is(pl_peek(parser, ahead), ". ")) ahead += 2;
  return parser->at->name && pl_token_is(pl_peek(parser, ahead), ":= = [ ");
}

static void parse_assignment(PlParser *parser, PlStatement *statement) {
  statement->kind = PL_ASSIGN;
  statement->targets = parse_target(parser);
  if (!pl_token_is(parser->at, ":= = ")) {
    PlSql *path = pl_sql(parser, "UPDATE t SET c", ":= = ");
    path->text = arena_format(parser->arena, "%s = NULL", path->text);
    statement->path = path;
  }
  pl_expect(parser, ":= = ");
  statement->sql = parse_expression(parser, "");
}

/* Any other statement is SQL, which may have an INTO anywhere but after INSERT or MERGE. */
static void parse_command(PlParser *parser, PlStatement *statement) {
  const PlToken *first = parser->at;
  const PlToken *end = pl_find(parser, "");
  const PlToken *into = first + 1;
  while (into < end && (!pl_token_is(into, "into ") || pl_token_is(into - 1, "insert merge as . ")))
    into++;
  statement->kind = PL_QUERY;
  PlSql *sql = pl_sql(parser, "", "");
  statement->sql = sql;
  if (into >= end || parser->error->code) return;
  parser->at = into + 1;
  parse_into(parser, statement);
  sql->text = arena_format(parser->arena, "%s %s", pl_text(parser, first, into),
                           pl_text(parser, parser->at, end));
  if (!parser->error->code) parser->at = end;
}

/* Statements ----------------------------------------------------------------------------------- */

static const struct {
  const char *words;
  PlKind kind;
  StatementParser *parse; /* of what follows the word */
} STATEMENTS[] = {{"loop while ", PL_LOOP, parse_loop},
                  {"for ", PL_FOR, parse_loop},
                  {"foreach ", PL_FOREACH, parse_loop},
                  {"if ", PL_IF, parse_branches},
                  {"case ", PL_CASE, parse_branches},
                  {"exit ", PL_EXIT, parse_exit},
                  {"continue ", PL_CONTINUE, parse_exit},
                  {"return ", PL_RETURN, parse_return},
                  {"raise ", PL_RAISE, parse_raise},
                  {"assert ", PL_ASSERT, parse_assert},
                  {"perform ", PL_PERFORM, parse_perform},
                  {"execute ", PL_QUERY, parse_execute},
                  {"get ", PL_DIAGNOSTICS, parse_diagnostics},
                  {"open ", PL_OPEN, parse_open},
                  {"fetch move ", PL_FETCH, parse_fetch},
                  {"close ", PL_CLOSE, parse_close},
                  {"commit ", PL_COMMIT, parse_commit},
                  {"rollback ", PL_UNSUPPORTED, parse_commit},
                  {"null ", PL_NULL, NULL}};

static void parse_by_word(PlParser *parser, PlStatement *statement) {
  for (size_t i = 0; i < G_N_ELEMENTS(STATEMENTS); i++) {
    if (!pl_accept(parser, STATEMENTS[i].words)) continue;
    statement->kind = STATEMENTS[i].kind;
    if (STATEMENTS[i].parse) STATEMENTS[i].parse(parser, statement);
    return;
  }
  parse_command(parser, statement);
}

/* Without its semicolon. */
static PlStatement *parse_statement(PlParser *parser) {
  PlStatement *statement = NEW(parser, PlStatement);
  if (pl_accept(parser, "<< ")) {
    statement->label = pl_name(parser);
    pl_expect(parser, ">> ");
    if (!pl_token_is(parser->at, "declare begin loop while for foreach ")) pl_unexpected(parser);
  }
  const PlToken *first = parser->at;
  statement->line = first->line;
  if (pl_token_is(first, "declare begin "))
    parse_block(parser, statement);
  else if (is_assignment(parser) && !pl_token_is(first, "if while case "))
    parse_assignment(parser, statement);
  else
    parse_by_word(parser, statement);
  if (!statement->head) statement->head = pl_text(parser, first, parser->at);
  return statement;
}

static const PlStatement *parse_statements(PlParser *parser) {
  PlStatement *first = NULL;
  if (++parser->depth > MAX_STATEMENT_DEPTH) {
    pgerror_refuse(parser->error, "PL/pgSQL that is nested more than %d deep", MAX_STATEMENT_DEPTH);
    *parser->line = parser->at->line;
    parser->at = parser->last;
  }
  for (PlStatement **tail = &first;
       parser->at < parser->last &&
       !pl_token_is(parser->at, "end else elsif elseif when exception ");
       tail = &(*tail)->next) {
    *tail = parse_statement(parser);
    pl_expect(parser, "; ");
  }
  parser->depth--;
  return first;
}

const PlProgram *plpgsql_parse(Arena *arena, const char *source, int *line, PgError *error) {
  PlParser parser = {.arena = arena, .line = line, .error = error};
  if (!pl_scan(&parser, source)) return NULL;
  PlProgram *program = NEW(&parser, PlProgram);
  while (pl_accept(&parser, "# ")) {
    pl_expect(&parser, "variable_conflict print_strict_params option ");
    if (pl_token_is(parser.at, "use_variable ")) program->conflict = CONFLICT_USE_VARIABLE;
    if (pl_token_is(parser.at, "use_column ")) program->conflict = CONFLICT_USE_COLUMN;
    pl_name(&parser);
  }
  if (!pl_token_is(pl_peek(&parser, pl_token_is(parser.at, "<< ") ? 3 : 0), "declare begin "))
    return pl_unexpected(&parser);
  program->block = parse_statement(&parser);
  pl_accept(&parser, "; ");
  if (parser.at < parser.last) pl_unexpected(&parser);
  return error->code ? NULL : program;
}
