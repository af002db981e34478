/*
 * The databases of a server. They are states of the model that a search explores, which here takes
 * each call as it comes, and the first of its outcomes.
 */
#ifndef SIM_SERVE_DATABASES_H
#define SIM_SERVE_DATABASES_H

#include "sim/actors/firestore_wire/service.h"
#include "sim/serve/rulebook.h"

typedef struct Databases Databases;

/* All of these stay the caller's. */
typedef struct DatabasesOptions {
  Rulebook *rulebook;
  RulesCoverage *coverage;
  GString *log;          /* gains lines for the person who runs the server */
  bool explains;         /* the log has the reason for each verdict of the rules */
  bool reports_coverage; /* the log says what coverage leaves out */
} DatabasesOptions;

Databases *databases_new(DatabasesOptions options);
/* Drop every socket first. */
void databases_free(Databases *databases);

/* The service whose calls they answer. Its `now` is the caller's to set, and must not go back. */
ApiService *databases_service(Databases *databases);

/*
 * Answers every call that can be answered, and ends waits and transactions that have lasted too
 * long. Returns when the next of those is due, or 0.
 */
riffle_time databases_work(Databases *databases);

#endif
