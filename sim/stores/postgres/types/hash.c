#include "sim/stores/postgres/types/hash.h"

#include "sim/stores/postgres/types/calendar.h"

/* This is Bob Jenkins's lookup3 with PostgreSQL's constants, on a little-endian machine. */
enum { HASH_WORDS = 3, HASH_BLOCK_BYTES = 12 };

static uint32_t rotate(uint32_t word, int bits) {
  return word << bits | word >> (32 - bits);
}

static void hash_mix(uint32_t *state) {
  static const int TURNS[] = {4, 6, 8, 16, 19, 4};
  for (size_t i = 0; i < G_N_ELEMENTS(TURNS); i++) {
    uint32_t *last = &state[(i + 2) % HASH_WORDS];
    state[i % HASH_WORDS] = (state[i % HASH_WORDS] - *last) ^ rotate(*last, TURNS[i]);
    *last += state[(i + 1) % HASH_WORDS];
  }
}

static void hash_finish(uint32_t *state) {
  static const int TURNS[] = {14, 11, 25, 16, 4, 14, 24};
  for (size_t i = 0; i < G_N_ELEMENTS(TURNS); i++) {
    uint32_t before = state[(i + 1) % HASH_WORDS];
    uint32_t *word = &state[(i + 2) % HASH_WORDS];
    *word = (*word ^ before) - rotate(before, TURNS[i]);
  }
}

uint64_t hash_bytes(const char *bytes, size_t length, uint64_t seed) {
  uint32_t start = 0x9e3779b9U + (uint32_t)length + 3923095U;
  uint32_t state[] = {start, start, start};
  if (seed) {
    state[0] += (uint32_t)(seed >> 32);
    state[1] += (uint32_t)seed;
    hash_mix(state);
  }
  size_t in_blocks = length / HASH_BLOCK_BYTES * HASH_BLOCK_BYTES;
  for (size_t i = 0; i < length; i++) {
    size_t place = i % HASH_BLOCK_BYTES;
    /* The remainder leaves the lowest byte of the last word free. */
    if (i >= in_blocks && place >= 8) place++;
    state[place / 4] += (uint32_t)(unsigned char)bytes[i] << (place % 4 * 8);
    if (i % HASH_BLOCK_BYTES == HASH_BLOCK_BYTES - 1) hash_mix(state);
  }
  hash_finish(state);
  return (uint64_t)state[1] << 32 | state[2];
}

/* The halves are folded so that an integer hashes alike at every width. */
static uint64_t hash_integer(int64_t integer, uint64_t seed) {
  uint32_t high = (uint32_t)((uint64_t)integer >> 32);
  uint32_t word = GUINT32_TO_LE((uint32_t)integer ^ (integer < 0 ? ~high : high));
  return hash_bytes((const char *)&word, sizeof word, seed);
}

static uint64_t hash_uuid(const char *text, uint64_t seed) {
  char bytes[16];
  for (size_t i = 0; i < sizeof bytes; i++, text += 2) {
    text += *text == '-';
    bytes[i] = (char)(g_ascii_xdigit_value(text[0]) * 16 + g_ascii_xdigit_value(text[1]));
  }
  return hash_bytes(bytes, sizeof bytes, seed);
}

bool hash_supports(const PgType *type) {
  return pgtype_is_integer(type) || pgtype_is_instant(type) ||
         (pgtype_is_string(type) && type->kind != PG_CITEXT) || type->kind == PG_BOOL ||
         type->kind == PG_UUID || type->kind == PG_BYTEA;
}

uint64_t hash_datum(const PgType *type, Datum datum, uint64_t seed) {
  g_assert(hash_supports(type));
  /* PostgreSQL counts from 2000, and keeps infinity as the greatest or the least integer. */
  enum { DAYS_TO_2000 = 10957 };
  int infinity = pgtype_is_instant(type) ? instant_infinity(datum) : 0;
  switch (type->kind) {
  case PG_BOOL: return hash_integer(datum->boolean, seed);
  case PG_UUID: return hash_uuid(datum->text, seed);
  case PG_BPCHAR: return hash_bytes(datum->text, datum_unpadded_length(datum), seed);
  case PG_DATE:
    return hash_integer(
        infinity ? (infinity > 0 ? INT32_MAX : INT32_MIN) : datum->integer - DAYS_TO_2000, seed);
  case PG_TIMESTAMP:
  case PG_TIMESTAMPTZ:
    return hash_integer(infinity ? (infinity > 0 ? INT64_MAX : INT64_MIN)
                                 : datum->time - DAYS_TO_2000 * MICROS_PER_DAY,
                        seed);
  default:
    return pgtype_is_integer(type) ? hash_integer(datum->integer, seed)
                                   : hash_bytes(datum->text, datum->length, seed);
  }
}
