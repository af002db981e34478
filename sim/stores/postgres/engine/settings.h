/*
 * Run-time parameters. Each is honoured, or cannot change any outcome, or is refused. Like writes,
 * changes are undone by a rollback.
 */
#ifndef SIM_STORES_POSTGRES_ENGINE_SETTINGS_H
#define SIM_STORES_POSTGRES_ENGINE_SETTINGS_H

#include "sim/stores/postgres/engine/step.h"

/* A NULL value is the default. With `local`, the change ends with the transaction. */
void settings_set(PgStep *step, const char *name, const char *value, bool local);
/* The same, for the values that a SET statement lists. */
void settings_set_written(PgStep *step, const char *name, Node *const *values, size_t count,
                          bool local);
/* The text that such values stand for. */
const riffle_value *settings_written_value(riffle_pool *pool, const char *name, Node *const *values,
                                           size_t count);
void settings_reset_all(PgStep *step);
/* Keeps the transaction's changes, but for the local ones. */
void settings_commit(PgStep *step);

Isolation settings_default_isolation(const PgStep *step);
bool settings_default_read_only(const PgStep *step);
bool settings_deferrable(const PgStep *step);
/* As Names holds it. */
const riffle_value *settings_search_path(const PgStep *step);

Role settings_role(const PgStep *step);
bool settings_is_replica(const PgStep *step);
/* Whether row_security is off. */
bool settings_forbid_policies(const PgStep *step);
/* Whether a value is one of the words for false. */
bool settings_is_off(const char *value);

typedef struct PgTimeout {
  const char *setting;
  const char *code;
  const char *message;
} PgTimeout;

/* The shorter of the timeouts that may end a wait, or NULL if it can last for ever. */
const PgTimeout *settings_timeout(const PgStep *step);

/* Sets the name `subject` to `value`, both strings. EFFECT_LASTING is the opposite of local. */
EffectBody effect_set_config;
/*
 * For the time of a function: sets the name `subject` to `value` or, if `subject` is NULL, runs as
 * the role of that name. Answers what effect_restore_setting then takes as its `value`.
 */
EffectBody effect_override_setting, effect_restore_setting;
/* Answers the setting of the name `subject`, or NULL if there is no such. */
EffectBody effect_current_setting;

#endif
