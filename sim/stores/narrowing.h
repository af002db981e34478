/* The ways in which a scenario can ask a search to leave out what the real system may do. */
#ifndef SIM_STORES_NARROWING_H
#define SIM_STORES_NARROWING_H

typedef enum Narrowing {
  ASSUME_KEY_ORDER = 1 << 0,     /* an order that SQL leaves open is that of the key */
  ASSUME_SIMPLE_PLANS = 1 << 1,  /* a subquery runs once, and a read by key uses its index */
  ASSUME_FROZEN_CLOCK = 1 << 2,  /* SQL's clock stands still between calls of advance */
  ASSUME_ONE_DRAW = 1 << 3,      /* random numbers and generated ids follow one sequence */
  ASSUME_PATIENT_LOCKS = 1 << 4, /* only a deadlock ends a wait for a lock */
  ASSUME_ALL = (1 << 5) - 1
} Narrowing;

/* The name of each bit, from the lowest, and then NULL. */
extern const char *const NARROWING_NAMES[];

#endif
