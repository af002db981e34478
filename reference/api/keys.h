/* RSA public keys by key id, in the two forms in which Google publishes them. */
#ifndef REFERENCE_API_KEYS_H
#define REFERENCE_API_KEYS_H

#include "sim/base/problem.h"

/* A table from key id to EVP_PKEY. */
typedef GHashTable Keys;

/* For ID tokens: a JSON object from key id to a PEM X.509 certificate. */
Keys *keys_from_certificates_new(const char *path, Problem *problem);

/* For App Check tokens: a JSON Web Key Set. */
Keys *keys_from_jwks_new(const char *path, Problem *problem);

/* Whether the key `id`, or any key if that is NULL, made this RS256 signature of `text`. */
bool keys_verify(Keys *keys, const char *id, const char *text, const char *base64url_signature);

/* The bytes of unpadded base64url text, which the caller frees. */
guchar *base64url_decode_new(const char *text, size_t *length);

#endif
