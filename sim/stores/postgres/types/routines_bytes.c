/* Encodings, digests and hashes. */
#include "sim/stores/postgres/types/builtin.h"
#include "sim/stores/postgres/types/bytes.h"
#include "sim/stores/postgres/types/hash.h"

#include <nettle/hmac.h>
#include <string.h>

static Datum unknown_encoding(const RoutineCall *call) {
  const char *name = call->args[1]->text;
  if (g_ascii_strcasecmp(name, "escape") == 0)
    return pgerror_refuse(call->error, "the encoding \"escape\"");
  return pgerror_raise(call->error, "22023", "unrecognized encoding: \"%s\"", name);
}

static Datum encode(const RoutineCall *call) {
  enum { BYTES_PER_LINE = 57 };
  Datum bytes = call->args[0];
  g_autoptr(GString) text = g_string_new(NULL);
  if (g_ascii_strcasecmp(call->args[1]->text, "hex") == 0) {
    bytes_print_hex(text, bytes->text, bytes->length);
    return result_text(call, text);
  }
  if (g_ascii_strcasecmp(call->args[1]->text, "base64") != 0) return unknown_encoding(call);
  for (size_t start = 0; start < bytes->length; start += BYTES_PER_LINE) {
    size_t count = MIN(BYTES_PER_LINE, bytes->length - start);
    g_autofree char *line = g_base64_encode((const guchar *)bytes->text + start, count);
    g_string_append_printf(text, "%s%s", line, count == BYTES_PER_LINE ? "\n" : "");
  }
  return result_text(call, text);
}

static Datum decode(const RoutineCall *call) {
  const char *text = call->args[0]->text;
  if (g_ascii_strcasecmp(call->args[1]->text, "hex") == 0)
    return bytes_parse_hex(call->pool, text, call->error);
  if (g_ascii_strcasecmp(call->args[1]->text, "base64") != 0) return unknown_encoding(call);
  /* GLib passes over what is not base64. */
  if (!g_regex_match_simple("^\\s*+(?:(?:[A-Za-z0-9+/]\\s*+){4})*+"
                            "(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?\\s*$",
                            text, 0, 0))
    return pgerror_raise(call->error, "22023", "invalid base64 sequence");
  gsize length = 0;
  g_autofree char *bytes = (char *)g_base64_decode(text, &length);
  return result_slice(call, bytes, bytes + length);
}

static Datum convert(const RoutineCall *call) {
  const char *encoding = call->args[1]->text;
  Datum given = call->args[0];
  if (g_ascii_strcasecmp(encoding, "utf8") != 0 && g_ascii_strcasecmp(encoding, "utf-8") != 0)
    return pgerror_refuse(call->error, "the encoding \"%s\"", encoding);
  if (!bytes_check_text(given->text, given->length, call->error)) return NULL;
  return result_slice(call, given->text, given->text + given->length);
}

static const struct nettle_hash *hash_named(const RoutineCall *call, const char *name) {
  static const struct nettle_hash *const HASHES[] = {
      &nettle_md5, &nettle_sha1, &nettle_sha224, &nettle_sha256, &nettle_sha384, &nettle_sha512};
  for (size_t i = 0; i < G_N_ELEMENTS(HASHES); i++) {
    if (g_ascii_strcasecmp(HASHES[i]->name, name) == 0) return HASHES[i];
  }
  return pgerror_refuse(call->error, "the hash algorithm %s", name);
}

/* The algorithm is named by the last of several arguments, or else by the function. */
static Datum digest(const RoutineCall *call) {
  const struct nettle_hash *hash =
      hash_named(call, call->count > 1 ? call->args[call->count - 1]->text : call->routine->name);
  if (!hash) return NULL;
  const uint8_t *data = (const uint8_t *)call->args[0]->text;
  g_autofree void *state = g_malloc(hash->context_size);
  uint8_t sum[SHA512_DIGEST_SIZE];
  if (call->count > 2) {
    g_autofree void *outer = g_malloc(hash->context_size);
    g_autofree void *inner = g_malloc(hash->context_size);
    hmac_set_key(outer, inner, state, hash, call->args[1]->length,
                 (const uint8_t *)call->args[1]->text);
    hmac_update(state, hash, call->args[0]->length, data);
    hmac_digest(outer, inner, state, hash, hash->digest_size, sum);
  } else {
    hash->init(state);
    hash->update(state, call->args[0]->length, data);
    hash->digest(state, hash->digest_size, sum);
  }
  if (call->type->kind == PG_BYTEA)
    return result_slice(call, (const char *)sum, (const char *)sum + hash->digest_size);
  g_autoptr(GString) hex = g_string_new(NULL);
  bytes_print_hex(hex, (const char *)sum, hash->digest_size);
  return result_text(call, hex);
}

static Datum get_byte(const RoutineCall *call) {
  int index = (int)call->args[1]->integer;
  int last = (int)call->args[0]->length - 1;
  if (index < 0 || index > last)
    return pgerror_raise(call->error, "2202E", "index %d out of valid range, 0..%d", index, last);
  return result_integer(call, (unsigned char)call->args[0]->text[index]);
}

static Datum hash_text(const RoutineCall *call) {
  uint64_t hash = hash_bytes(call->args[0]->text, call->args[0]->length,
                             (uint64_t)riffle_as_integer(optional_arg(call, 1), 0));
  return result_integer(call, call->type->kind == PG_INT4 ? (int32_t)hash : (int64_t)hash);
}

const PgRoutine BYTES_ROUTINES[] = {
    {"encode", "bytea text", "text", encode, 0, 0},
    {"decode", "text text", "bytea", decode, 0, 0},
    {"convert_to", "text text", "bytea", convert, 0, 0},
    {"convert_from", "bytea text", "text", convert, 0, 0},
    {"md5", "text", "text", digest, 0, 0},
    {"md5", "bytea", "text", digest, 0, 0},
    {"digest", "text text", "bytea", digest, 0, 0},
    {"digest", "bytea text", "bytea", digest, 0, 0},
    {"hmac", "text text text", "bytea", digest, 0, 0},
    {"hmac", "bytea bytea text", "bytea", digest, 0, 0},
    {"sha224", "bytea", "bytea", digest, 0, 0},
    {"sha256", "bytea", "bytea", digest, 0, 0},
    {"sha384", "bytea", "bytea", digest, 0, 0},
    {"sha512", "bytea", "bytea", digest, 0, 0},
    {"get_byte", "bytea int4", "int4", get_byte, 0, 0},

    {"hashtext", "text", "int4", hash_text, 0, 0},
    {"hashtextextended", "text int8", "int8", hash_text, 0, 0},
    {0},
};
