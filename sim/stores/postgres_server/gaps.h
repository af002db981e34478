/* Which of the actors' statements are stopped at gates, and what a search on a server leaves out.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_GAPS_H
#define SIM_STORES_POSTGRES_SERVER_GAPS_H

#include "sim/stores/postgres/options.h"
#include "sim/stores/postgres_server/facts.h"
#include "sim/stores/postgres_server/statements.h"
#include "sim/stores/store.h"

typedef struct Gaps Gaps;

Gaps *gaps_new(riffle_pool *pool, const PostgresOptions *options, const StatementCache *cache);
void gaps_free(Gaps *gaps);

/* The facts must be those of the latest setup, and last until the next call. */
void gaps_use_facts(Gaps *gaps, const Facts *facts);

/*
 * Notes a statement that an actor is about to send, and says whether gates are to stop it. That
 * depends only on the arguments and the schema, so a schedule means the same in every run.
 * `keeps_snapshot` says that its transaction may be above read committed.
 */
bool gaps_note_statement(Gaps *gaps, const StoreStep *step, const ServerStatement *statement,
                         bool keeps_snapshot);
void gaps_note_result(Gaps *gaps, const StoreStep *step, const ServerStatement *statement,
                      PGresult *result);
/* Notes that a statement has had so many stops that the rest of it runs in one piece. */
void gaps_note_long_statement(Gaps *gaps, const StoreStep *step, const ServerStatement *statement);
void gaps_note_pause_before_commit(Gaps *gaps, const StoreStep *step,
                                   const ServerStatement *statement);

/*
 * Whether a function could catch the error that ends the statement's wait. It would not catch the
 * cancellation that stands in for that error, so the statement may not be cancelled. A true answer
 * is noted as a gap.
 */
bool gaps_note_handler(Gaps *gaps, const StoreStep *step, const ServerStatement *statement);

/* Whether the scenario asks for that narrowing. */
bool gaps_assume(const Gaps *gaps, Narrowing narrowing);

/* Whether, from the SQL so far, anyone could tell a commit at once from one a little later. */
bool gaps_commits_matter(const Gaps *gaps);
/* Whether anyone could tell in which order transactions begin. */
bool gaps_beginnings_matter(const Gaps *gaps);

/* The first gap of that kind. Some count only where there are `several` connections. */
StoreGap gaps_first(const Gaps *gaps, StoreGapKind kind, bool several);

#endif
