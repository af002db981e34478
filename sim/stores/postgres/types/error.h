/* Why a statement failed: as PostgreSQL would, or because riffle refuses it. The first one wins. */
#ifndef SIM_STORES_POSTGRES_TYPES_ERROR_H
#define SIM_STORES_POSTGRES_TYPES_ERROR_H

#include "riffle.h"

#include <glib.h>
#include <stdbool.h>

enum { PGERROR_MESSAGE_BYTES = 400 };

typedef struct PgError {
  const char *code; /* a SQLSTATE that lasts as long as the pool, or NULL while all is well */
  bool refused;     /* PostgreSQL might have run this, so it must end the scenario */
  bool raised;      /* by a function's RAISE, and so on purpose whatever its code */
  const riffle_value *place;  /* in a function: [its name, the line, the statement], or NULL */
  const riffle_value *fields; /* what RAISE has added with USING, as a map, or NULL */
  char message[PGERROR_MESSAGE_BYTES];
} PgError;

/*
 * Whether an error of this SQLSTATE means that the SQL itself is wrong. An actor that caught such
 * an error would never do its work and the scenario would pass, so it ends the scenario. That
 * something to be created exists already is no mistake, since programs expect it, and nor is a
 * denial.
 */
bool sqlstate_is_mistake(const char *code);

/* Both return NULL, so that a failing function can end with `return pgerror_raise(...)`. */
void *pgerror_raise(PgError *error, const char *code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The format names a feature, and the message is "FEATURE is not supported". */
void *pgerror_refuse(PgError *error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Repeats the message of a refusal that was put off. The format names what has now met it. */
void *pgerror_refuse_again(PgError *error, const char *message, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

#endif
