/*
 * The calls that a setup made on a server, with their answers. While a later run of the setup makes
 * the same calls it gets the same answers, and the server is not asked.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_SETUP_LOG_H
#define SIM_STORES_POSTGRES_SERVER_SETUP_LOG_H

#include "sim/stores/store.h"

typedef struct SetupCall {
  riffle_request request;
  riffle_time now;
  riffle_answer answer;
} SetupCall;

typedef struct SetupLog {
  GArray *calls;
  guint repeated; /* how many of them this run has made */
} SetupLog;

SetupLog setup_log_make(void);
void setup_log_clear(SetupLog *log);

/* The answer that the step's call had before, or NULL if the log has another call next. */
const riffle_answer *setup_log_repeat(SetupLog *log, const StoreStep *step);
void setup_log_add(SetupLog *log, const StoreStep *step, riffle_answer answer);

/* Empties the log, and hands the caller the SetupCalls that this run has repeated. */
GArray *setup_log_take_repeated(SetupLog *log);

#endif
