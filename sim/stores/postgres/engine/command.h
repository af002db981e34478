/*
 * The stack of commands in a statement. A function or a trigger takes snapshots of its own while
 * the command that called it is under way, and that command then goes on with the one that it had.
 */
#ifndef SIM_STORES_POSTGRES_ENGINE_COMMAND_H
#define SIM_STORES_POSTGRES_ENGINE_COMMAND_H

#include "sim/stores/postgres/engine/step.h"

/* Sets the command in hand aside. effect_snapshot then begins one inside it. */
EffectBody effect_push_command;
/* Goes back to the command that was set aside `mode` pushes ago. */
EffectBody effect_pop_commands;

/* Answers a blob of the connection's Names, which a function may have changed. */
EffectBody effect_names;

#endif
