/* How a search is to be done, and how far it got. */
#ifndef SIM_SEARCH_OPTIONS_H
#define SIM_SEARCH_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

/* Each can be switched off, and none changes the outcomes or the violations. */
typedef enum Reduction {
  REDUCTION_SYMMETRY,
  REDUCTION_EAGER_STEPS,
  REDUCTION_INDEPENDENCE,
  REDUCTION_CHECKPOINTS,
  REDUCTION_MERGED_RESULTS,
  REDUCTION_MERGED_HISTORIES,
  REDUCTION_SKIPPED_WAITS,
  REDUCTION_SKIPPED_PAUSES,
  REDUCTION_STATEMENT_CACHE,
  REDUCTION_STEP_CACHE,
  REDUCTION_STILL_CLOCK,
  REDUCTION_OPAQUE_IDS,
  REDUCTION_SPLIT_COPIES,
  REDUCTION_COUNT
} Reduction;

/* By Reduction, and then NULL. */
extern const char *const REDUCTION_NAMES[];

typedef struct SearchOptions {
  bool unreduced; /* run every schedule from the start */
  bool without[REDUCTION_COUNT];
  bool outcomes;      /* list them, and so go on after a violation */
  const char *replay; /* a schedule to run in place of a search, or NULL */
  uint64_t samples;   /* random schedules to run in place of a search, or 0 */
  uint64_t seed;
} SearchOptions;

/* How far a search of any kind got. */
typedef struct Progress {
  bool complete;
  bool reached_end; /* by some schedule without a further fault, if faults were left out */
  uint64_t states;
  char *schedules; /* in decimal; the caller frees it. Going round a loop makes no new schedule */
} Progress;

#endif
