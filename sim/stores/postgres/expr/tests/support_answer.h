/*
 * One statement on the model or on a real server, with the answer as comparable text: rows between
 * semicolons, each as its columns that are not NULL in order of name; "error CODE"; or, from the
 * model, "refused: CAUSE". Columns should be text, integers, numerics or booleans.
 */
#ifndef SIM_STORES_POSTGRES_EXPR_TESTS_SUPPORT_ANSWER_H
#define SIM_STORES_POSTGRES_EXPR_TESTS_SUPPORT_ANSWER_H

#include "sim/base/pool.h"
#include "sim/stores/store.h"

#include <libpq-fe.h>

/* Makes the tables that the recorded cases and the fuzzer use. */
extern const char SAMPLE_TABLES[];

typedef struct TestModel {
  riffle_pool *pool;
  Store *store;
  const void *shared;
  const void *session;
  riffle_answer answer;
  bool answered;
} TestModel;

TestModel *model_new(void);
void model_free(TestModel *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestModel, model_free)

/* Leaves the answer in the model. False if the statement was refused. */
bool model_exec(TestModel *model, riffle_op op, const char *sql, const riffle_value *parameters,
                Problem *problem);
/* The same for a call of a lone actor. It is false too if the call does not end in a few steps. */
bool model_act(TestModel *model, const riffle_request *request, Problem *problem);
char *model_new_answer(TestModel *model, const char *sql, const riffle_value *parameters);
/* Runs several statements, and ends the process if one fails. */
void model_set_up(TestModel *model, const char *sql);

/* For the next input of a fuzzer: a shared model at its start, which cuts long statements off. */
TestModel *fuzzed_model(const char *tables);

/* The server that RIFFLE_TEST_POSTGRES names, or NULL if it is not set. */
PGconn *server_open(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGconn, PQfinish)
/* Drops what earlier calls made, and runs the statements in the connection's temporary schema. */
void server_set_up(PGconn *server, const char *sql);
/* `parameters` is a list of strings and nulls, or NULL. */
char *server_new_answer(PGconn *server, const char *sql, const riffle_value *parameters);

#endif
