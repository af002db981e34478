/*
 * Run-time parameters. Each is honoured, or cannot change any outcome, or is refused. Like writes,
 * changes are undone by a rollback.
 */
#ifndef SIM_STORES_POSTGRES_ENGINE_SETTINGS_H
#define SIM_STORES_POSTGRES_ENGINE_SETTINGS_H

#include "sim/stores/postgres/engine/world.h"

/* A NULL value is the default. With `local`, the change ends with the transaction. */
void settings_set(World *world, const char *name, const char *value, bool local);
void settings_reset_all(World *world);
/* Keeps the transaction's changes, but for the local ones. */
void settings_commit(World *world);

/* The name as SHOW spells it. */
const char *settings_title(const char *name);

Isolation settings_default_isolation(const World *world);
bool settings_default_read_only(const World *world);
bool settings_deferrable(const World *world);
/* As Names holds it. */
const riffle_value *settings_search_path(const World *world);

typedef struct Timeout {
  const char *setting;
  const char *code;
  const char *message;
} Timeout;

/* What may end a wait, or NULL if it can last for ever. */
const Timeout *settings_timeout(const World *world);

/* Sets the name `subject` to `value`, both strings. EFFECT_LASTING is the opposite of local. */
EffectBody effect_set_config;
/* Answers the setting of the name `subject`, or NULL if there is no such. */
EffectBody effect_current_setting;

#endif
