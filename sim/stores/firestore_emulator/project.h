/*
 * One project on the emulator: an empty database with the scenario's rules.
 *
 * The emulator's clock cannot be set, so the scenario's takes its place. Server timestamps are sent
 * as plain values, and `request.time` in the rules becomes a constant that follows the scenario.
 */
#ifndef SIM_STORES_FIRESTORE_EMULATOR_PROJECT_H
#define SIM_STORES_FIRESTORE_EMULATOR_PROJECT_H

#include "sim/stores/firestore_emulator/http.h"
#include "sim/stores/firestore_emulator/versions.h"
#include "sim/stores/firestore_json/wire.h"

typedef struct Project {
  riffle_pool *pool;
  Http *http;
  const char *rules;  /* the source, or NULL */
  const char *loaded; /* the rules as the emulator has them */
  const char *id;
  const char *root;
  Versions versions;
} Project;

/* Takes a new id, and makes sure that the emulator is there. */
bool project_start(Project *project, Problem *problem);

/* Loads the rules, unless the emulator has them as they read at this time. */
bool project_load_rules(Project *project, riffle_time time, Problem *problem);

Wire project_wire(const Project *project, Problem *problem);

/* Starts a call on the document `parent`, or on the root if that is NULL. It takes `body`. */
Exchange *project_send(const Project *project, const riffle_value *parent, const char *verb,
                       const riffle_value *auth, json_t *body);

/* A call that needs no lock, made as the owner. NULL if it fails. It takes `body`. */
json_t *project_ask_new(const Project *project, const char *verb, json_t *body, Problem *problem);

/* The error in a reply, as an answer, which has no code if there is none. */
riffle_answer reply_error(riffle_pool *pool, const json_t *reply);

#endif
