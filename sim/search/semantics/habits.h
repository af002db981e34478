/*
 * What a scenario's code did in every schedule, or in none. Only a complete search can tell. A slip
 * that is made in every schedule leaves a pass empty, so it ends the scenario; lesser oddities
 * become the notes of its report. Schedules with a fault are left out, as they cut actors short.
 */
#ifndef SIM_SEARCH_SEMANTICS_HABITS_H
#define SIM_SEARCH_SEMANTICS_HABITS_H

#include "sim/search/actor/run.h"

typedef struct Habits Habits;

Habits *habits_new(const Scenario *scenario);
void habits_free(Habits *habits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Habits, habits_free)

void habits_note_firing(Habits *habits, const Routine *routine);

/* A check or `observe` has returned. */
void habits_note_check(Habits *habits, const Routine *routine, const Ending *ending);

/* A schedule has ended with these turns. `left_open` is an actor whose writes were lost, or NULL.
 */
void habits_note_end(Habits *habits, const Turn *const *turns, size_t count,
                     const Routine *left_open);

/* Halts, and returns false, if a slip was made in every schedule. */
bool habits_refuse_slips(const Habits *habits, SearchControl *control);

/* Halts on the hidden error of an Ending, and returns false. */
bool habits_refuse_hidden(const riffle_value *error, SearchControl *control);

/* Adds a sentence, which the caller frees, for each thing that a reader of a pass should know. */
void habits_list_notes(const Habits *habits, GPtrArray *notes);

#endif
