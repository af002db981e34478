/* The blocks, branches, loops and returns of PL/pgSQL. */
#include "sim/stores/postgres/function/private.h"

static bool is_labelled(const PlStatement *statement, const char *label) {
  return statement->label && g_str_equal(statement->label, label);
}

/* Blocks and branches -------------------------------------------------------------------------- */

static void declare(Activation *call, const PlDeclaration *declaration, const char *label) {
  call->exec->place = activation_place(call, declaration, declaration->line, declaration->name);
  Typed initial = declaration->initial ? expression_evaluate(call, declaration->initial)
                                       : (Typed){pgtype(PG_UNKNOWN), NULL};
  size_t position = call_failed(call) ? 0 : variable_declare(call, declaration, label);
  if (!declaration->alias && !call_failed(call))
    variable_set(call, variable_at(call, position), initial);
}

static Flow run_block(Activation *call, const PlStatement *block) {
  for (const PlDeclaration *at = block->declarations; at && !call_failed(call); at = at->next)
    declare(call, at, block->label);
  if (call_failed(call)) return FLOW_FAILED;
  Flow flow = block->clauses ? handlers_guard(call, block) : statements_run(call, block->body);
  return flow == FLOW_EXIT && call->exit_label && is_labelled(block, call->exit_label) ? FLOW_ON
                                                                                       : flow;
}

static Flow run_assignment(Activation *call, const PlStatement *statement) {
  Typed value = statement->path ? piece_evaluate(call, piece_of_assignment(call, statement))
                                : expression_evaluate(call, statement->sql);
  if (!call_failed(call)) target_assign(call, statement->targets, value);
  return FLOW_ON;
}

static Flow run_branches(Activation *call, const PlStatement *statement) {
  if (statement->sql)
    variable_add(call, PL_CASE_VARIABLE, NULL, expression_evaluate(call, statement->sql));
  for (const PlClause *branch = statement->clauses; branch && !call_failed(call);
       branch = branch->next) {
    if (!branch->sql || expression_holds(call, branch->sql))
      return statements_run(call, branch->body);
  }
  if (statement->kind == PL_CASE) CALL_RAISE(call, "20000", "case not found");
  return FLOW_ON;
}

/* Loops ---------------------------------------------------------------------------------------- */

bool loop_iterate(Activation *call, const PlStatement *loop, Flow *flow) {
  *flow = activation_spend(call, 1) ? statements_run(call, loop->body) : FLOW_FAILED;
  bool is_mine = (*flow == FLOW_EXIT || *flow == FLOW_CONTINUE) &&
                 (!call->exit_label || is_labelled(loop, call->exit_label));
  bool goes_on = *flow == FLOW_ON || (is_mine && *flow == FLOW_CONTINUE);
  if (is_mine) *flow = FLOW_ON;
  return goes_on;
}

static Flow run_loop(Activation *call, const PlStatement *loop) {
  Flow flow = FLOW_ON;
  while ((!loop->sql || expression_holds(call, loop->sql)) && loop_iterate(call, loop, &flow)) {
  }
  return flow;
}

static Flow run_count(Activation *call, const PlStatement *loop) {
  static const char *const PARTS[] = {"lower bound", "upper bound", "BY value"};
  int64_t numbers[] = {0, 0, 1};
  const PlSql *part = loop->arguments;
  for (size_t i = 0; part && i < G_N_ELEMENTS(PARTS); part = part->next, i++) {
    Datum number = expression_as(call, part, PG_INT4);
    if (!number) CALL_RAISE(call, "22004", "%s of FOR loop cannot be null", PARTS[i]);
    numbers[i] = riffle_as_integer(number, 1);
  }
  if (numbers[2] <= 0) CALL_RAISE(call, "22023", "BY value of FOR loop must be greater than zero");
  size_t counter =
      variable_add(call, loop->targets->names[0], loop->label, (Typed){pgtype(PG_INT4), NULL});
  int64_t sign = loop->is_reverse ? -1 : 1;
  Flow flow = FLOW_ON;
  for (int64_t at = numbers[0]; at * sign <= numbers[1] * sign; at += numbers[2] * sign) {
    variable_at(call, counter)->value = riffle_integer(call->exec->pool, at);
    if (!loop_iterate(call, loop, &flow)) break;
  }
  found_set(call, numbers[0] * sign <= numbers[1] * sign);
  return flow;
}

static Flow run_foreach(Activation *call, const PlStatement *loop) {
  Typed array = expression_evaluate(call, loop->sql);
  if (!array.value) CALL_RAISE(call, "22004", "FOREACH expression must not be null");
  if (!array.value || call_failed(call)) return FLOW_FAILED;
  const PgType *element = array.type->element;
  if (!element || (loop->targets->next && element->kind != PG_RECORD)) {
    CALL_RAISE(call, "42804", "FOREACH cannot take these items from type %s",
               pgtype_name(call->exec->pool, array.type));
    return FLOW_FAILED;
  }
  Flow flow = FLOW_ON;
  for (size_t i = 0; i < array.value->length; i++) {
    if (loop->targets->next)
      targets_assign_row(call, loop->targets, element, datum_item(array.value, i));
    else
      target_assign(call, loop->targets, (Typed){element, datum_item(array.value, i)});
    if (!loop_iterate(call, loop, &flow)) break;
  }
  found_set(call, array.value->length > 0);
  return flow;
}

static Flow run_exit(Activation *call, const PlStatement *statement) {
  if (statement->sql && !expression_holds(call, statement->sql)) return FLOW_ON;
  call->exit_label = statement->label;
  return statement->kind == PL_EXIT ? FLOW_EXIT : FLOW_CONTINUE;
}

/* Results -------------------------------------------------------------------------------------- */

static size_t output_count(const Activation *call) {
  return call->function ? function_output_count(call->function) : 0;
}

static Datum outputs_now(Activation *call) {
  const PgFunction *function = call->function;
  Datum *values = g_newa(Datum, function->parameter_count);
  size_t count = 0;
  for (size_t i = 0; i < function->parameter_count; i++) {
    if (function->parameters[i].is_output) values[count++] = variable_at(call, i)->value;
  }
  return count == 1 && !function->is_procedure ? values[0]
                                               : riffle_list(call->exec->pool, values, count);
}

/* What a RETURN or RETURN NEXT gives, which is either an expression or the outputs. */
static Datum result_of(Activation *call, const PlSql *expression) {
  const PgType *type = call->result_type;
  bool is_implied = output_count(call) || type->kind == PG_VOID;
  if (is_implied == (expression != NULL))
    return CALL_RAISE(call, is_implied ? "42804" : "42601",
                      "RETURN %s have an expression in this function",
                      is_implied ? "cannot" : "must");
  if (is_implied)
    return output_count(call) ? outputs_now(call) : riffle_string(call->exec->pool, "");
  Typed value = expression_evaluate(call, expression);
  if (value.value && type->kind == PG_RECORD &&
      (value.type->kind != PG_RECORD || value.type->labels->length != type->labels->length))
    return CALL_RAISE(call, "42804",
                      "returned value does not match the row that the function must return");
  return value_convert(call, value, type);
}

static Flow run_return(Activation *call, const PlStatement *statement) {
  if (call->rows && statement->sql)
    CALL_RAISE(call, "42804", "RETURN cannot have a parameter in function returning set");
  if (!call->rows) call->result = result_of(call, statement->sql);
  return FLOW_RETURN;
}

static Flow run_return_next(Activation *call, const PlStatement *statement) {
  if (call->rows)
    result_add(call, result_of(call, statement->sql));
  else
    CALL_RAISE(call, "42804", "cannot use RETURN NEXT in a non-SETOF function");
  return FLOW_ON;
}

/* Statements ----------------------------------------------------------------------------------- */

/* The setup is alone, and ends at an error, so nothing can tell where its transactions end. */
static Flow run_inert(Activation *call, const PlStatement *statement) {
  if (statement->kind == PL_UNSUPPORTED) CALL_REFUSE(call, "%s", statement->word);
  if (statement->kind == PL_COMMIT && call->exec->step->store_step->role != STORE_SETUP)
    CALL_REFUSE(call, COMMIT_FEATURE);
  return FLOW_ON;
}

static Flow run_statement(Activation *call, const PlStatement *statement) {
  static StatementBody *const BODIES[] = {[PL_BLOCK] = run_block,
                                          [PL_ASSIGN] = run_assignment,
                                          [PL_IF] = run_branches,
                                          [PL_CASE] = run_branches,
                                          [PL_LOOP] = run_loop,
                                          [PL_COUNT] = run_count,
                                          [PL_FOR] = query_loop,
                                          [PL_FOREACH] = run_foreach,
                                          [PL_EXIT] = run_exit,
                                          [PL_CONTINUE] = run_exit,
                                          [PL_RETURN] = run_return,
                                          [PL_RETURN_NEXT] = run_return_next,
                                          [PL_RETURN_QUERY] = query_return,
                                          [PL_RAISE] = raise_run,
                                          [PL_ASSERT] = assert_run,
                                          [PL_QUERY] = query_run,
                                          [PL_PERFORM] = query_perform_only,
                                          [PL_DIAGNOSTICS] = diagnostics_run,
                                          [PL_OPEN] = cursor_open,
                                          [PL_FETCH] = cursor_fetch,
                                          [PL_CLOSE] = cursor_close,
                                          [PL_COMMIT] = run_inert,
                                          [PL_NULL] = run_inert,
                                          [PL_UNSUPPORTED] = run_inert};
  PgExec *exec = call->exec;
  const riffle_value *outer_place = exec->place;
  guint in_sight = call->variables->len;
  exec->place = activation_place(call, statement, statement->line, statement->head);
  exec->executor->work++;
  Flow flow = BODIES[statement->kind](call, statement);
  if (call_failed(call) && !exec->error.place) exec->error.place = exec->place;
  g_array_set_size(call->variables, in_sight);
  exec->place = outer_place;
  return call_failed(call) ? FLOW_FAILED : flow;
}

Flow statements_run(Activation *call, const PlStatement *first) {
  Flow flow = call_failed(call) ? FLOW_FAILED : FLOW_ON;
  for (const PlStatement *at = first; at && flow == FLOW_ON; at = at->next)
    flow = run_statement(call, at);
  return flow;
}

void program_run(Activation *call, const PlProgram *program) {
  call->conflict = program->conflict;
  call->found =
      variable_add(call, "found", call->name, (Typed){pgtype(PG_BOOL), riffle_boolean(false)});
  Flow flow = activation_spend(call, 1) ? statements_run(call, program->block) : FLOW_FAILED;
  if (call_failed(call) && !call->exec->error.place)
    call->exec->error.place =
        activation_place(call, program->block, program->block->line, program->block->head);
  if (flow == FLOW_EXIT || flow == FLOW_CONTINUE)
    CALL_RAISE(call, "42601",
               "EXIT or CONTINUE must be inside the loop or the block that it leaves");
  if (flow != FLOW_ON || call->rows) return;
  if (output_count(call) || call->result_type->kind == PG_VOID)
    call->result = result_of(call, NULL);
  else
    CALL_RAISE(call, "2F005", "control reached end of function without RETURN");
}
