/*
 * What the graph search lets the model leave out, and when the model has to take that back.
 * docs/architecture.md has the arguments.
 *
 * Each shortcut starts from the hope that some SQL will never be met. When it is, the engine
 * remembers it for good and asks the search to start again.
 */
#ifndef SIM_STORES_POSTGRES_ENGINE_SHORTCUTS_H
#define SIM_STORES_POSTGRES_ENGINE_SHORTCUTS_H

#include "sim/stores/postgres/engine/step.h"

/* Sets one of the engine's flags. If that is news, the search starts again. */
void shortcuts_learn(PgStep *step, bool *flag);

/* Whether a grid of the engine's has this entry. */
bool shortcuts_knows(const PgStep *step, const Tree *grid, const riffle_value *container,
                     const riffle_value *item);

/* Adds it. If that is news, the search starts again, the step is dropped, and this is false. */
bool shortcuts_learn_entry(PgStep *step, const Tree **grid, const riffle_value *container,
                           const riffle_value *item);

/* Gives up skipping waits, because something has happened that a skipped waiter could notice. */
void shortcuts_withdraw_waits(PgStep *step);

/* A commit gives a key to another row, so finding a row and locking it can no longer be one step.
 */
void shortcuts_note_moved_key(PgStep *step);

/* The statement reads the time at which its call was sent, which therefore cannot be put off. */
void shortcuts_note_call_time(PgStep *step);

#endif
