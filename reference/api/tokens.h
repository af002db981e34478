/* Firebase ID tokens and App Check tokens, checked in the order of Google's Admin SDK. */
#ifndef REFERENCE_API_TOKENS_H
#define REFERENCE_API_TOKENS_H

#include "keys.h"
#include "riffle.h"

typedef enum BearerKind { TOKEN_APP_CHECK, TOKEN_ID } BearerKind;

typedef struct Verifier {
  BearerKind kind;
  const char *project;
  Keys *keys;
} Verifier;

typedef struct TokenVerdict {
  const char *subject; /* the uid or the app id; NULL if the token is refused */
  const char *reason;  /* why it is */
  bool expired;        /* and nothing else is wrong with it */
} TokenVerdict;

/* `token` may be NULL. The subject lasts as long as `pool`. */
TokenVerdict token_verify(const Verifier *verifier, const char *token, riffle_time now,
                          riffle_pool *pool);

#endif
