/* The methods of strings and bytes, and the hashing package. */
#include "rules/eval/library.h"

#include "rules/eval/rule_text.h"
#include "rules/syntax/utf16.h"

#include <string.h>

static const RuleValue *size(const Invocation *call) {
  const RuleValue *self = call->operands[0];
  return rule_int(call->arena, (int64_t)utf16_count(self->text, self->length));
}

static const RuleValue *to_string(const Invocation *call) {
  return rule_to_string(call->arena, call->operands[0]);
}

/* The variant is true for upper case. Only ASCII changes. */
static const RuleValue *change_case(const Invocation *call) {
  const RuleValue *self = call->operands[0];
  g_autoptr(GString) text = g_string_new_len(self->text, (gssize)self->length);
  (call->variant ? g_string_ascii_up : g_string_ascii_down)(text);
  return rule_text(call->arena, RULE_STRING, text->str, text->len);
}

const RuleValue *library_trim(Arena *arena, const RuleValue *string) {
  const char *start = string->text;
  const char *end = start + string->length;
  while (start < end && (guchar)*start <= ' ') start++;
  while (start < end && (guchar)end[-1] <= ' ') end--;
  return rule_text(arena, RULE_STRING, start, (size_t)(end - start));
}

static const RuleValue *trim(const Invocation *call) {
  return library_trim(call->arena, call->operands[0]);
}

static const RuleValue *to_bytes(const Invocation *call) {
  const RuleValue *self = call->operands[0];
  if (self->type == RULE_BYTES) return self;
  g_autoptr(GString) bytes = g_string_new(NULL);
  utf16_append_whole(bytes, self->text, self->length, "?");
  return rule_text(call->arena, RULE_BYTES, bytes->str, bytes->len);
}

static const RuleValue *to_base64(const Invocation *call) {
  const RuleValue *self = call->operands[0];
  g_autofree char *text = g_base64_encode((const guchar *)self->text, self->length);
  g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
  return rule_text(call->arena, RULE_STRING, text, strlen(text));
}

static const RuleValue *to_hex(const Invocation *call) {
  static const char DIGITS[] = "0123456789ABCDEF";
  const RuleValue *self = call->operands[0];
  char *text = ARENA_NEW(call->arena, char, 2 * self->length + 1);
  for (size_t i = 0; i < self->length; i++) {
    text[2 * i] = DIGITS[(guchar)self->text[i] / 16];
    text[2 * i + 1] = DIGITS[(guchar)self->text[i] % 16];
  }
  return rule_string(call->arena, text);
}

static const RuleValue *digest(const Invocation *call) {
  const RuleValue *bytes = to_bytes(call);
  g_autoptr(GChecksum) checksum = g_checksum_new((GChecksumType)call->variant);
  g_checksum_update(checksum, (const guchar *)bytes->text, (gssize)bytes->length);
  guint8 result[32];
  gsize length = sizeof result;
  g_checksum_get_digest(checksum, result, &length);
  return rule_text(call->arena, RULE_BYTES, (const char *)result, length);
}

/* The variant is true for Castagnoli's polynomial. */
static const RuleValue *crc(const Invocation *call) {
  const RuleValue *bytes = to_bytes(call);
  uint32_t polynomial = call->variant ? 0x82F63B78 : 0xEDB88320;
  uint32_t sum = UINT32_MAX;
  for (size_t i = 0; i < bytes->length; i++) {
    sum ^= (guchar)bytes->text[i];
    for (int bit = 0; bit < CHAR_BIT; bit++) sum = (sum >> 1) ^ (sum & 1 ? polynomial : 0);
  }
  sum = GUINT32_TO_LE(~sum);
  return rule_text(call->arena, RULE_BYTES, (const char *)&sum, sizeof sum);
}

/* A walk over the matches in a string. */
typedef struct Scan {
  const Invocation *call;
  const Pattern *pattern;
  const char *subject;
  size_t done; /* the end of the last match */
  GPtrArray *pieces;
  GString *text;
  bool bad_group;
} Scan;

static const RuleValue *matches(Scan *scan, size_t length) {
  PatternResult result = pattern_match_whole(scan->pattern, scan->subject, length);
  return result == PATTERN_GAVE_UP ? NULL : rule_bool(result == PATTERN_MATCH);
}

static void add_piece(void *context, const size_t *groups) {
  Scan *scan = context;
  const RuleValue *piece =
      rule_text(scan->call->arena, RULE_STRING, scan->subject + scan->done, groups[0] - scan->done);
  g_ptr_array_add(scan->pieces, (void *)piece);
  scan->done = groups[1];
}

static const RuleValue *split(Scan *scan, size_t length) {
  g_autoptr(GPtrArray) pieces = scan->pieces = g_ptr_array_new();
  if (!pattern_each_match(scan->pattern, scan->subject, length, add_piece, scan)) return NULL;
  add_piece(scan, (size_t[]){length, length});
  const RuleValue *const *items = (const RuleValue *const *)pieces->pdata;
  size_t count = pieces->len;
  while (count > 1 && items[count - 1]->length == 0) count--;
  return rule_items(scan->call->arena, RULE_LIST, items, count);
}

/* Reads the 1 of $1 or the {name} of ${name}, with as many digits as still name a group. */
static size_t read_group(Scan *scan, const char **at) {
  size_t count = pattern_group_count(scan->pattern);
  if (**at == '{') {
    g_autofree char *name = g_strndup(*at + 1, strcspn(*at + 1, "}"));
    *at += strlen(name) + 1;
    size_t group = **at == '}' ? pattern_group_named(scan->pattern, name) : 0;
    *at += **at == '}';
    scan->bad_group = group == 0;
    return group;
  }
  size_t group = (size_t)(*(*at)++ - '0');
  while (g_ascii_isdigit(**at) && group * 10 + (size_t)(**at - '0') <= count)
    group = group * 10 + (size_t)(*(*at)++ - '0');
  scan->bad_group = group > count;
  return scan->bad_group ? 0 : group;
}

static void add_replacement(void *context, const size_t *groups) {
  Scan *scan = context;
  const RuleValue *replacement = scan->call->operands[2];
  const char *end = replacement->text + replacement->length;
  utf16_append(scan->text, scan->subject + scan->done, groups[0] - scan->done);
  scan->done = groups[1];
  for (const char *at = replacement->text;
       at < end && !scan->bad_group && scan->text->len <= RULES_MAX_BUILT_BYTES;) {
    if (at[0] == '$' && (g_ascii_isdigit(at[1]) || at[1] == '{')) {
      at++;
      const size_t *group = &groups[2 * read_group(scan, &at)];
      if (group[1] > group[0])
        utf16_append(scan->text, scan->subject + group[0], group[1] - group[0]);
      continue;
    }
    if (at[0] == '\\' && at + 1 < end) at++;
    size_t plain = 1 + strcspn(at + 1, "$\\");
    utf16_append(scan->text, at, plain);
    at += plain;
  }
}

static const RuleValue *replace(Scan *scan, size_t length) {
  g_autoptr(GString) text = scan->text = g_string_new(NULL);
  if (!pattern_each_match(scan->pattern, scan->subject, length, add_replacement, scan) ||
      text->len > RULES_MAX_BUILT_BYTES)
    return NULL;
  if (scan->bad_group)
    return rule_error(scan->call->arena, "the replacement names a group that the pattern lacks");
  utf16_append(text, scan->subject + scan->done, length - scan->done);
  return rule_text(scan->call->arena, RULE_STRING, text->str, text->len);
}

enum { MATCHES, SPLIT, REPLACE };

static const RuleValue *with_pattern(const Invocation *call) {
  static const RuleValue *(*const USES[])(Scan *, size_t) = {matches, split, replace};
  Scan scan = {call, call->expr->operands[1]->pattern, .subject = call->operands[0]->text};
  size_t length = call->operands[0]->length;
  if (scan.pattern) return USES[call->variant](&scan, length);
  const RuleValue *text = call->operands[1];
  if (text->length > RULES_MAX_SOURCE_BYTES) return NULL;
  g_auto(Problem) cause = {0};
  g_autoptr(Pattern) computed = pattern_compile(text->text, text->length, &cause);
  if (!computed) return rule_error(call->arena, "invalid pattern: %s", cause.message);
  scan.pattern = computed;
  return USES[call->variant](&scan, length);
}

const Builtin LIBRARY_STRINGS[] = {
    {".size", "s", size, 0},
    {".matches", "ss", with_pattern, MATCHES},
    {".split", "ss", with_pattern, SPLIT},
    {".replace", "sss", with_pattern, REPLACE},
    {".lower", "s", change_case, false},
    {".upper", "s", change_case, true},
    {".trim", "s", trim, 0},
    {".toUtf8", "s", to_bytes, 0},
    {".toBase64", "b", to_base64, 0},
    {".toHexString", "b", to_hex, 0},
    {"string", "*", to_string, 0},
    {"hashing.md5", "h", digest, G_CHECKSUM_MD5},
    {"hashing.sha256", "h", digest, G_CHECKSUM_SHA256},
    {"hashing.crc32", "h", crc, false},
    {"hashing.crc32c", "h", crc, true},
    {0},
};
