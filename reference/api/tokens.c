#include "tokens.h"

#include "sim/base/value_json.h"

#include <string.h>

/* The issuer's clock may be this far ahead, and a token is often used as soon as it is issued. */
enum { MAX_UID_LENGTH = 128, CLOCK_SKEW_SECONDS = 5 };

static const char ID_ISSUER[] = "https://securetoken.google.com/";
static const char APP_CHECK_ISSUER[] = "https://firebaseappcheck.googleapis.com/";
static const char TOKEN_CHARACTERS[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_.";

static json_t *decode_new(const char *part) {
  size_t length = 0;
  g_autofree guchar *bytes = base64url_decode_new(part, &length);
  return json_loadb((const char *)bytes, length, JSON_REJECT_DUPLICATES, NULL);
}

/* "" if it is not a string. */
static const char *text_at(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

/* Each *_flaw function returns what is wrong, or NULL. */

static const char *id_flaw(const char *project, const json_t *header, const json_t *claims) {
  g_autofree char *issuer = g_strconcat(ID_ISSUER, project, NULL);
  if (!*text_at(header, "kid")) return "the token names no key";
  if (strcmp(text_at(claims, "aud"), project) != 0) return "the token has the wrong audience";
  if (strcmp(text_at(claims, "iss"), issuer) != 0) return "the token has the wrong issuer";
  if (g_utf8_strlen(text_at(claims, "sub"), -1) > MAX_UID_LENGTH) return "the uid is too long";
  return NULL;
}

static const char *app_check_flaw(const char *project, const json_t *claims) {
  g_autofree char *audience = g_strconcat("projects/", project, NULL);
  const json_t *audiences = json_object_get(claims, "aud");
  bool listed = false;
  for (size_t i = 0; i < json_array_size(audiences); i++)
    listed |= g_strcmp0(json_string_value(json_array_get(audiences, i)), audience) == 0;
  if (!listed) return "the token has the wrong audience";
  if (!g_str_has_prefix(text_at(claims, "iss"), APP_CHECK_ISSUER))
    return "the token has the wrong issuer";
  return NULL;
}

static const char *content_flaw(const Verifier *verifier, const json_t *header,
                                const json_t *claims) {
  if (!header || !claims) return "the token is not a JWT";
  if (strcmp(text_at(header, "alg"), "RS256") != 0) return "the token is not signed with RS256";
  if (!*text_at(claims, "sub")) return "the token has no subject";
  if (!json_is_number(json_object_get(claims, "exp"))) return "the token has no expiry";
  return verifier->kind == TOKEN_ID ? id_flaw(verifier->project, header, claims)
                                    : app_check_flaw(verifier->project, claims);
}

TokenVerdict token_verify(const Verifier *verifier, const char *token, riffle_time now,
                          riffle_pool *pool) {
  if (!token) return (TokenVerdict){.reason = "the token is missing"};
  g_auto(GStrv) parts = g_strsplit(token, ".", -1);
  if (token[strspn(token, TOKEN_CHARACTERS)] || g_strv_length(parts) != 3)
    return (TokenVerdict){.reason = "the token is not a JWT"};
  g_autoptr(json_t) header = decode_new(parts[0]);
  g_autoptr(json_t) claims = decode_new(parts[1]);
  const char *flaw = content_flaw(verifier, header, claims);
  if (flaw) return (TokenVerdict){.reason = flaw};

  g_autofree char *signed_text = g_strconcat(parts[0], ".", parts[1], NULL);
  const char *key_id = json_string_value(json_object_get(header, "kid"));
  if (!keys_verify(verifier->keys, key_id, signed_text, parts[2]))
    return (TokenVerdict){.reason = "the token is not signed by a known key"};

  double seconds = (double)now / RIFFLE_SECOND;
  if (json_number_value(json_object_get(claims, "nbf")) > seconds)
    return (TokenVerdict){.reason = "the token is not valid yet"};
  if (json_number_value(json_object_get(claims, "iat")) > seconds + CLOCK_SKEW_SECONDS ||
      json_number_value(json_object_get(claims, "auth_time")) > seconds + CLOCK_SKEW_SECONDS)
    return (TokenVerdict){.reason = "the token was issued in the future"};
  if (seconds >= json_number_value(json_object_get(claims, "exp")))
    return (TokenVerdict){.reason = "the token has expired", .expired = true};
  return (TokenVerdict){.subject = riffle_string(pool, text_at(claims, "sub"))->text};
}
