/* What running a statement needs of the interpreter of functions, which is a layer above it. */
#ifndef SIM_STORES_POSTGRES_EXEC_LANGUAGE_H
#define SIM_STORES_POSTGRES_EXEC_LANGUAGE_H

#include "sim/stores/postgres/catalog/function.h"
#include "sim/stores/postgres/exec/executor.h"

/* A function is stopped when its work passes a limit. A statement of PL/pgSQL counts as one. */
enum { WORK_OF_EFFECT = 2, SQLITE_STEPS_PER_WORK = 10 };

typedef struct TriggerCall {
  const Table *table;
  const PgTrigger *trigger;
  TriggerEvent event;
  Datum old_cells, new_cells;           /* NULL where there is no such row */
  const GPtrArray *old_rows, *new_rows; /* the cells for its transition tables; may be NULL */
} TriggerCall;

typedef struct FunctionLanguage {
  RoutineBody *call; /* see PlanContext */
  /* Whether the trigger's WHEN holds. */
  bool (*test)(PgExec *exec, const TriggerCall *call);
  /* Runs the trigger's function, and returns the cells of the row that it returns, or NULL. */
  Datum (*fire)(PgExec *exec, const TriggerCall *call);
  void (*run_block)(PgExec *exec, const PgQuery__DoStmt *block);
} FunctionLanguage;

#endif
