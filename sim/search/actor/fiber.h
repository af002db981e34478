/*
 * A stack of its own, so that C code can be suspended inside a store call. A switch costs a
 * setjmp and a longjmp, with no system call.
 */
#ifndef SIM_SEARCH_ACTOR_FIBER_H
#define SIM_SEARCH_ACTOR_FIBER_H

typedef struct Fiber Fiber;

Fiber *fiber_new(void);
void fiber_free(Fiber *fiber);

/* Runs `body` until it pauses or returns. What the fiber was running before is dropped. */
void fiber_start(Fiber *fiber, void (*body)(void *context), void *context);

/* Goes on from the last pause. */
void fiber_resume(Fiber *fiber);

/* From inside the body: returns to whoever started or resumed it. */
void fiber_pause(Fiber *fiber);

#endif
