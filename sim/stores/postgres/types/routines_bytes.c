/* Encodings, digests and hashes. */
#include "sim/stores/postgres/types/builtin.h"
#include "sim/stores/postgres/types/bytes.h"

#include "sim/stores/postgres/types/hash.h"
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

static Datum digest(const RoutineCall *call) {
  g_autofree char *hex = g_compute_checksum_for_string(
      (GChecksumType)call->routine->variant, call->args[0]->text, (gssize)call->args[0]->length);
  return call->type->kind == PG_TEXT ? riffle_string(call->pool, hex)
                                     : bytes_parse_hex(call->pool, hex, call->error);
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
    {"md5", "text", "text", digest, 0, G_CHECKSUM_MD5},
    {"md5", "bytea", "text", digest, 0, G_CHECKSUM_MD5},
    {"sha256", "bytea", "bytea", digest, 0, G_CHECKSUM_SHA256},
    {"sha384", "bytea", "bytea", digest, 0, G_CHECKSUM_SHA384},
    {"sha512", "bytea", "bytea", digest, 0, G_CHECKSUM_SHA512},
    {"get_byte", "bytea int4", "int4", get_byte, 0, 0},

    {"hashtext", "text", "int4", hash_text, 0, 0},
    {"hashtextextended", "text int8", "int8", hash_text, 0, 0},
    {0},
};
