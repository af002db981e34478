/* Why input could not be used. The first problem recorded wins. */
#ifndef SIM_BASE_PROBLEM_H
#define SIM_BASE_PROBLEM_H

#include <glib.h>
#include <stdbool.h>

/* The exit status of every command. */
typedef enum Status { STATUS_PASS, STATUS_FAIL, STATUS_ERROR, STATUS_INCONCLUSIVE } Status;

/* "pass", "fail", "error" and "inconclusive". */
extern const char *const STATUS_NAMES[];

/* The status of two results together: error, then fail, then inconclusive, then pass. */
Status status_combine(Status a, Status b);

typedef struct Problem {
  char *file;    /* or NULL */
  int line;      /* from 1, or 0 */
  int column;    /* from 1, or 0 */
  char *message; /* NULL while there is no problem */
} Problem;

/* Both return false, so that a failing function can end with `return problem_set(...)`. */
bool problem_set(Problem *problem, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool problem_set_at(Problem *problem, const char *file, int line, int column, const char *format,
                    ...) G_GNUC_PRINTF(5, 6);

/* Gives a position to a problem that has none. */
void problem_locate(Problem *problem, const char *file, int line);

/* "FILE:LINE:COL: error: cause", without the parts that are unknown. The caller frees it. */
char *problem_to_new_text(const Problem *problem);
/* Only the "FILE:LINE:COL". */
char *problem_to_new_place(const Problem *problem);

void problem_clear(Problem *problem);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Problem, problem_clear)

/* Records "unknown WHAT 'word'", suggesting the nearest of `known`, which ends with NULL. */
bool problem_unknown(Problem *problem, const char *what, const char *word,
                     const char *const *known);

#endif
