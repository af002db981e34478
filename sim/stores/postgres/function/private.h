/* What the files of function/ share. A function that fails sets the run's error. */
#ifndef SIM_STORES_POSTGRES_FUNCTION_PRIVATE_H
#define SIM_STORES_POSTGRES_FUNCTION_PRIVATE_H

#include "sim/stores/postgres/exec/command.h"
#include "sim/stores/postgres/exec/language.h"
#include "sim/stores/postgres/exec/stream.h"
#include "sim/stores/postgres/function/interpreter.h"
#include "sim/stores/postgres/plan/variables.h"
#include "sim/stores/postgres/sql/script.h"

/* The limits that end an endless loop or recursion, and what counts as work beside a statement. */
enum {
  MAX_CALL_DEPTH = 200,
  MAX_ACTOR_WORK = 200000,
  MAX_SETUP_WORK = 2000000,
  WORK_OF_PLANNING = 40,
  BYTES_PER_WORK = 64
};

/* All that it keeps lasts as long as it does. */
struct Interpreter {
  FunctionLanguage language;
  PgExecutor *executor;
  Arena *arena;
  GHashTable *programs; /* a PgFunction, or the text of a DO block, to its PlProgram */
  GHashTable *pieces;   /* whatever holds some SQL to its Piece */
  GHashTable *places;   /* a PlStatement to its place */
  GPtrArray *fragments; /* all of them */
};

/* One SQL statement of a function, with its plans. */
typedef struct Fragment {
  const Node *node;
  const Node *container;          /* for an assignment to a part: the variable... */
  const PgQuery__ResTarget *part; /* ...and the part, with its value */
  const Stored *written;          /* if its names mean what they did when the function was made */
  bool ignores_order;
  GSList *plans; /* CachedPlan */
} Fragment;

/* The statements of one text. */
typedef struct Piece {
  Script script; /* empty if it was never text */
  Fragment *fragments;
  size_t count;
} Piece;

/* One call of a function. */
typedef struct Activation {
  PgExec *exec;
  Interpreter *interpreter;
  const char *name;
  bool is_read_only; /* it is not volatile, and so reads by its caller's snapshot */
  GArray *variables;
  size_t numbered;
  NameConflict conflict;
  const void *variant;        /* tells apart calls of one function that have other names in sight */
  const PgFunction *function; /* NULL for a DO block and a trigger's WHEN */
  const PgType *result_type;
  Datum result;
  GPtrArray *rows; /* the results of one that returns a set */
  /* PL/pgSQL */
  size_t found; /* the position of FOUND */
  int64_t row_count;
  const char *exit_label;
  const PgError *handled; /* by the handler that is running */
  GHashTable *cursors;    /* those that are open, by the position of their variables */
} Activation;

/* A value with its type, which is NULL after an error. */
typedef struct Typed {
  const PgType *type;
  Datum value;
} Typed;

typedef enum Flow { FLOW_ON, FLOW_EXIT, FLOW_CONTINUE, FLOW_RETURN, FLOW_FAILED } Flow;

#define COMMIT_FEATURE "COMMIT in a procedure or a DO block, outside the setup,"

#define CALL_RAISE(call, ...) pgerror_raise(&(call)->exec->error, __VA_ARGS__)
#define CALL_REFUSE(call, ...) pgerror_refuse(&(call)->exec->error, __VA_ARGS__)

static inline bool call_failed(const Activation *call) {
  return exec_failed(call->exec);
}

/* interpreter.c */
void activation_open(Activation *call, PgExec *exec, const PgFunction *function, const char *name);
void activation_close(Activation *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Activation, activation_close)
/* Adds its parameters as variables. `types` and `values` are those of its inputs. */
void activation_add_parameters(Activation *call, const PgType *const *types, const Datum *values);
/* A setting as it was before the call. No name stands for the current user. */
typedef struct SavedSetting {
  const riffle_value *name, *value;
} SavedSetting;
/* Applies SET and SECURITY DEFINER, and returns how many it has saved: at most setting_count + 1.
 */
size_t activation_override_settings(Activation *call, SavedSetting *saved);
void activation_restore_settings(Activation *call, const SavedSetting *saved, size_t count);
/* Runs the function, as its owner and under its settings where it asks for that. */
void activation_run(Activation *call);
/* Adds to the statement's work. False, with a refusal, if that has passed its limit. */
bool activation_spend(Activation *call, size_t work);
/* Its PL/pgSQL. `key` is what the program is kept under. */
const PlProgram *activation_program(Activation *call, const void *key, const char *source);
/* A place as PgError has it, of which `text` gives the first words. */
const riffle_value *activation_place(Activation *call, const void *key, int line, const char *text);

/* trigger_call.c */
bool trigger_test(PgExec *exec, const TriggerCall *trigger);
Datum trigger_fire(PgExec *exec, const TriggerCall *trigger);
/* Adds NEW, OLD and the other variables of a trigger. */
void trigger_add_variables(Activation *call, const TriggerCall *trigger);

/* piece.c. Each keeps what it makes under `key`. */
Piece *piece_of_text(Activation *call, const void *key, const char *text);
/* An expression, or the body of RETURN or BEGIN ATOMIC. */
Piece *piece_of_stored(Activation *call, const Stored *stored);
/* Gives the variable of a PL_ASSIGN, with the part that its path names replaced. */
Piece *piece_of_assignment(Activation *call, const PlStatement *statement);

/* portal.c */
typedef struct CachedPlan {
  Plan *plan;
  const PgType *row_type;
  Names names;
  const void *variant;
  bool is_busy;
} CachedPlan;

/* A plan for these variables that is not running. NULL on an error. */
CachedPlan *fragment_plan(Activation *call, Fragment *fragment, const Variables *variables);
void fragment_forget_plans(PgExecutor *executor, Fragment *fragment);

/* A statement that is under way, as the innermost command. */
typedef struct CursorPortal {
  Activation *call;
  PgCommand command;
  CachedPlan *cached; /* NULL for a statement that is no query */
  Stream *stream;
  Datum *parameters;
  const PgType *row_type; /* NULL if it gives no rows */
  int64_t count;          /* of the rows so far */
} CursorPortal;

/*
 * Runs all but the last statement of the piece, and starts that. `variables` is NULL for those of
 * the call. It must be closed even if this fails, and the piece may be NULL after an error.
 */
void portal_open(CursorPortal *portal, Activation *call, Piece *piece, const Variables *variables);
/* The same for one of its statements. */
void portal_open_one(CursorPortal *portal, Activation *call, Piece *piece, size_t index,
                     const Variables *variables);
/* NULL at the end. */
Datum portal_next(CursorPortal *portal);
void portal_drain(CursorPortal *portal);
/* Whether its statement is an INSERT, an UPDATE or a DELETE. */
bool portal_writes(const CursorPortal *portal);
/* Ends it as a statement ends. Its row_type and count stay. */
void portal_close(CursorPortal *portal);

/* The value of a piece that gives one. */
Typed piece_evaluate(Activation *call, Piece *piece);
Typed expression_evaluate(Activation *call, const PlSql *expression);
/* The same, converted. */
Datum expression_as(Activation *call, const PlSql *expression, PgKind kind);
bool expression_holds(Activation *call, const PlSql *condition);

/* variable.c */
Variables variables_of(const Activation *call);
static inline Variable *variable_at(const Activation *call, size_t position) {
  return &g_array_index(call->variables, Variable, position);
}
/* Returns its position. Adding one moves them all. */
size_t variable_add(Activation *call, const char *name, const char *label, Typed initial);
/* The type that a declaration gives, or NULL for a record. */
const PgType *declaration_type(Activation *call, const PlDeclaration *declaration);
/* Adds the variable, without its initial value, and returns its position. */
size_t variable_declare(Activation *call, const PlDeclaration *declaration, const char *label);
/* The variable of a target, or NULL with an error. `*field` is the field that it names, or NULL. */
Variable *variable_of_target(Activation *call, const PlTarget *target, const char **field);
void variable_set(Activation *call, Variable *variable, Typed value);
void target_assign(Activation *call, const PlTarget *target, Typed value);
/* Gives a row, or NULLs if there is none, to one record or to a list of variables. */
void targets_assign_row(Activation *call, const PlTarget *targets, const PgType *type, Datum row);
void found_set(Activation *call, bool found);
/* As PL/pgSQL converts: by an assignment cast or, failing that, through text. */
Datum value_convert(Activation *call, Typed value, const PgType *type);
/* The text of a value that is not NULL. */
void value_print(Activation *call, GString *text, Typed value);
/* Adds to the results of a function that returns a set. */
void result_add(Activation *call, Datum result);

/* sql_function.c */
void sql_function_run(Activation *call);
Piece *sql_function_body(Activation *call);

/* flow.c */
void program_run(Activation *call, const PlProgram *program);
Flow statements_run(Activation *call, const PlStatement *first);
/* Runs a loop's body. False if the loop is over, and then `*flow` is how to go on after it. */
bool loop_iterate(Activation *call, const PlStatement *loop, Flow *flow);

/* query.c */
typedef Flow StatementBody(Activation *call, const PlStatement *statement);
StatementBody query_run, query_perform_only, query_loop, query_return;
StatementBody cursor_open, cursor_fetch, cursor_close;

/* raise.c */
StatementBody raise_run, assert_run, diagnostics_run;
/* Runs the body of a block that has handlers. */
StatementBody handlers_guard;

#endif
