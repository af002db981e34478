#include "sim/stores/postgres/types/network.h"

#include "sim/stores/postgres/types/builtin.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <string.h>

enum { IPV4_BITS = 32, IPV6_BITS = 128 };

typedef struct Address {
  int width; /* in bits */
  /* From here on it is laid out as a datum is. */
  uint8_t prefix;
  uint8_t bytes[IPV6_BITS / CHAR_BIT];
} Address;

static Address address_of(Datum network) {
  Address address = {(int)(network->length - 1) * CHAR_BIT, (uint8_t)network->text[0], {0}};
  memcpy(address.bytes, network->text + 1, network->length - 1);
  return address;
}

static Datum datum_of(riffle_pool *pool, Address address) {
  return riffle_text(pool, RIFFLE_BYTES, (const char *)&address + offsetof(Address, prefix),
                     (size_t)address.width / CHAR_BIT + 1);
}

/* The address with each bit from `first` up to `end` set to `value`. */
static Address filled(Address address, int first, int end, bool value) {
  for (int i = first; i < end; i++) {
    unsigned bit = 1U << (CHAR_BIT - 1 - i % CHAR_BIT);
    uint8_t *byte = &address.bytes[i / CHAR_BIT];
    *byte = (uint8_t)(value ? *byte | bit : *byte & ~bit);
  }
  return address;
}

static int compare_first_bits(Address a, Address b, int count) {
  return memcmp(filled(a, count, a.width, false).bytes, filled(b, count, b.width, false).bytes,
                sizeof a.bytes);
}

Datum network_to_cidr(riffle_pool *pool, Datum network) {
  Address address = address_of(network);
  return datum_of(pool, filled(address, address.prefix, address.width, false));
}

Datum network_parse(riffle_pool *pool, const PgType *type, const char *text, PgError *error) {
  g_auto(GStrv) parts = g_strsplit(text, "/", 2);
  if (!parts[0]) return NULL;
  Address address = {.width = strchr(text, ':') ? IPV6_BITS : IPV4_BITS};
  guint64 prefix = (guint64)address.width;
  if (parts[1] && !g_ascii_string_to_unsigned(parts[1], 10, 0, prefix, &prefix, NULL)) return NULL;
  address.prefix = (uint8_t)prefix;
  if (inet_pton(address.width == IPV4_BITS ? AF_INET : AF_INET6, parts[0], address.bytes) != 1) {
    bool is_short =
        g_regex_match_simple("^(\\d+(\\.\\d+){0,2}\\.?|0x[[:xdigit:]]+)$", parts[0], 0, 0);
    bool is_padded = g_regex_match_simple("^(?=.*\\b0\\d)[\\d.]+$|^(\\d+\\.){4}$", parts[0], 0, 0);
    if (is_padded || (is_short && (parts[1] || type->kind == PG_CIDR)))
      pgerror_refuse(error, "the abbreviated or padded address %s", text);
    return NULL;
  }
  Datum network = datum_of(pool, address);
  if (type->kind == PG_CIDR && network != network_to_cidr(pool, network))
    return pgerror_raise(error, "22P02", "invalid cidr value: \"%s\"", text);
  return network;
}

static void print_host(GString *text, Address address) {
  char digits[INET6_ADDRSTRLEN];
  g_string_append(text, inet_ntop(address.width == IPV4_BITS ? AF_INET : AF_INET6, address.bytes,
                                  digits, sizeof digits));
}

void network_print(GString *text, Datum network, bool with_prefix) {
  Address address = address_of(network);
  print_host(text, address);
  if (with_prefix || address.prefix < address.width)
    g_string_append_printf(text, "/%d", address.prefix);
}

int network_compare(Datum a, Datum b) {
  Address left = address_of(a);
  Address right = address_of(b);
  if (left.width != right.width) return left.width - right.width;
  int order = compare_first_bits(left, right, MIN(left.prefix, right.prefix));
  if (!order) order = left.prefix - right.prefix;
  return order ? order : compare_first_bits(left, right, left.width);
}

bool network_overlaps(Datum a, Datum b) {
  Address left = address_of(a);
  Address right = address_of(b);
  return left.width == right.width &&
         compare_first_bits(left, right, MIN(left.prefix, right.prefix)) == 0;
}

/* The variant is the set of these for which it holds, of the first argument beside the second. */
enum { WIDER = 1, AS_WIDE = 2, NARROWER = 4 };

static Datum relate(const RoutineCall *call) {
  int order = DATUM_ORDER(address_of(call->args[0]).prefix, address_of(call->args[1]).prefix);
  return riffle_boolean(network_overlaps(call->args[0], call->args[1]) &&
                        call->routine->variant & 1 << (order + 1));
}

static Datum host(const RoutineCall *call) {
  g_autoptr(GString) text = g_string_new(NULL);
  print_host(text, address_of(call->args[0]));
  return result_text(call, text);
}

static Datum abbreviate(const RoutineCall *call) {
  g_autoptr(GString) text = g_string_new(NULL);
  network_print(text, call->args[0], false);
  return result_text(call, text);
}

static Datum prefix_length(const RoutineCall *call) {
  return result_integer(call, address_of(call->args[0]).prefix);
}

static Datum family(const RoutineCall *call) {
  return result_integer(call, address_of(call->args[0]).width == IPV4_BITS ? 4 : 6);
}

static Datum same_family(const RoutineCall *call) {
  return riffle_boolean(call->args[0]->length == call->args[1]->length);
}

static Datum with_prefix(const RoutineCall *call) {
  Address address = address_of(call->args[0]);
  int64_t prefix = call->args[1]->integer;
  if (prefix < -1 || prefix > address.width)
    return pgerror_raise(call->error, "22023", "invalid mask length: %" PRId64, prefix);
  address.prefix = (uint8_t)(prefix < 0 ? address.width : prefix);
  Datum network = datum_of(call->pool, address);
  return call->type->kind == PG_CIDR ? network_to_cidr(call->pool, network) : network;
}

/* Sets the bits after the prefix to the variant. */
static Datum fill_host(const RoutineCall *call) {
  Address address = address_of(call->args[0]);
  return datum_of(call->pool,
                  filled(address, address.prefix, address.width, call->routine->variant));
}

/* Sets the bits of the prefix to the variant, and the others to its opposite. */
static Datum mask(const RoutineCall *call) {
  Address address = address_of(call->args[0]);
  address = filled(address, 0, address.prefix, call->routine->variant);
  address = filled(address, address.prefix, address.width, !call->routine->variant);
  address.prefix = (uint8_t)address.width;
  return datum_of(call->pool, address);
}

/* Adds the second argument times the variant. */
static Datum offset(const RoutineCall *call) {
  enum { BASE = 1 << CHAR_BIT };
  Address address = address_of(call->args[0]);
  Wide carry = (Wide)call->args[1]->integer * call->routine->variant;
  for (int i = address.width / CHAR_BIT; i-- > 0;) {
    carry += address.bytes[i];
    address.bytes[i] = (uint8_t)carry;
    carry = (carry - address.bytes[i]) / BASE;
  }
  return carry ? pgerror_raise(call->error, "22003", "result is out of range")
               : datum_of(call->pool, address);
}

const PgRoutine NETWORK_ROUTINES[] = {
    {"<<", "inet inet", "bool", relate, 0, NARROWER},
    {"<<=", "inet inet", "bool", relate, 0, NARROWER | AS_WIDE},
    {">>", "inet inet", "bool", relate, 0, WIDER},
    {">>=", "inet inet", "bool", relate, 0, WIDER | AS_WIDE},
    {"&&", "inet inet", "bool", relate, 0, WIDER | AS_WIDE | NARROWER},
    {"+", "inet int8", "inet", offset, 0, 1},
    {"-", "inet int8", "inet", offset, 0, -1},
    {"+", "int8 inet", "inet", NULL, 0, 0},
    {"-", "inet inet", "int8", NULL, 0, 0},
    {"&", "inet inet", "inet", NULL, 0, 0},
    {"|", "inet inet", "inet", NULL, 0, 0},
    {"~", "inet", "inet", NULL, 0, 0},
    {"host", "inet", "text", host, 0, 0},
    {"abbrev", "inet", "text", abbreviate, 0, 0},
    {"abbrev", "cidr", "text", NULL, 0, 0},
    {"masklen", "inet", "int4", prefix_length, 0, 0},
    {"family", "inet", "int4", family, 0, 0},
    {"inet_same_family", "inet inet", "bool", same_family, 0, 0},
    {"set_masklen", "inet int4", "inet", with_prefix, 0, 0},
    {"set_masklen", "cidr int4", "cidr", with_prefix, 0, 0},
    {"network", "inet", "cidr", fill_host, 0, false},
    {"broadcast", "inet", "inet", fill_host, 0, true},
    {"netmask", "inet", "inet", mask, 0, true},
    {"hostmask", "inet", "inet", mask, 0, false},
    {0},
};
