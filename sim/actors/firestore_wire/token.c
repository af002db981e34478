#include "sim/actors/firestore_wire/token.h"

#include "sim/actors/firestore_wire/transcode.h"

#include <string.h>

#define BEARER "Bearer "

static const riffle_value *read_claims(riffle_pool *pool, const char *token) {
  g_auto(GStrv) parts = g_strsplit(token, ".", 4);
  if (g_strv_length(parts) != 3) return NULL;
  g_autoptr(GBytes) payload = transcode_base64_to_new_bytes(parts[1], strlen(parts[1]));
  if (!payload) return NULL;
  g_autoptr(json_t) claims =
      json_loadb(g_bytes_get_data(payload, NULL), g_bytes_get_size(payload), 0, NULL);
  return claims ? value_from_plain_json(pool, claims) : NULL;
}

bool token_read(riffle_pool *pool, const char *header, const riffle_value **auth) {
  *auth = riffle_null();
  if (!header) return true;
  if (g_ascii_strncasecmp(header, BEARER, strlen(BEARER)) != 0) return false;
  const char *token = header + strlen(BEARER);
  /* The second is how an access token of a service account begins. */
  if (g_ascii_strcasecmp(token, "owner") == 0 || g_str_has_prefix(token, "ya29.")) {
    *auth = NULL;
    return true;
  }
  const riffle_value *claims = read_claims(pool, token);
  const riffle_value *uid = riffle_find(claims, "sub");
  if (!uid) uid = riffle_find(claims, "user_id");
  if (!riffle_is(uid, RIFFLE_STRING)) return false;
  *auth = RIFFLE_MAP_OF(pool, {"uid", uid}, {"token", claims});
  return true;
}
