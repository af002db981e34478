#include "sim/actors/firestore_wire/transcode.h"

#include "sim/base/arena.h"
#include "sim/base/timestamp.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

extern const ProtobufCServiceDescriptor firestore__api__descriptor; /* NOLINT: protoc-c names it */

enum {
  UNPACK_MAX_BYTES = 256 * 1024 * 1024,
  UNPACK_MAX_STACK = 1024 * 1024,
  NANOS_PER_MICRO = 1000
};

typedef const ProtobufCFieldDescriptor Member;
typedef const ProtobufCMessageDescriptor Type;

const ProtobufCMethodDescriptor *transcode_method(const char *name) {
  return protobuf_c_service_descriptor_get_method_by_name(&firestore__api__descriptor, name);
}

GBytes *transcode_base64_to_new_bytes(const char *text, size_t length) {
  static const char ALPHABETS[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+/-_";
  const size_t digits = MIN(strspn(text, ALPHABETS), length);
  if (digits + strspn(text + digits, "=") < length || digits % 4 == 1) return NULL;
  char *padded = g_strdup_printf("%.*s%.*s", (int)digits, text, (int)(3 * digits % 4), "==");
  g_strdelimit(g_strdelimit(padded, "-", '+'), "_", '/');
  gsize size = 0;
  if (digits > 0) g_base64_decode_inplace(padded, &size);
  return g_bytes_new_take(padded, size);
}

static bool is_named(Type *type, const char *name) {
  return strcmp(type->short_name, name) == 0;
}

static bool is_wrapper(Type *type) {
  return is_named(type, "Int32Value") || is_named(type, "Int64Value");
}

static bool is_map(Member *member) {
  return member->type == PROTOBUF_C_TYPE_MESSAGE && is_named(member->descriptor, "Entry");
}

static bool is_null(Member *member) {
  return strcmp(member->name, "nullValue") == 0;
}

static bool is_binary(Member *member) {
  static const char *const NAMES[] = {"bytesValue",  "transaction", "retryTransaction",
                                      "resumeToken", "streamToken", NULL};
  return g_strv_contains(NAMES, member->name);
}

static size_t size_of(Member *member) {
  switch (member->type) {
  case PROTOBUF_C_TYPE_INT64:
  case PROTOBUF_C_TYPE_DOUBLE: return sizeof(int64_t);
  case PROTOBUF_C_TYPE_BYTES: return sizeof(ProtobufCBinaryData);
  case PROTOBUF_C_TYPE_MESSAGE: return sizeof(ProtobufCMessage *);
  default: return sizeof(int32_t);
  }
}

static void *place_of(const ProtobufCMessage *message, Member *member) {
  return (char *)message + member->offset;
}

/* The count of a repeated field, the case of a oneof, or whether a scalar is present. */
static void *quantifier_of(const ProtobufCMessage *message, Member *member) {
  return (char *)message + member->quantifier_offset;
}

static bool lack(Flaw *flaw, const char *what, Type *type) {
  flaw->lacking |= !flaw->problem.message;
  return problem_set(&flaw->problem, "%s in a %s", what, type->short_name);
}

/* Messages to JSON ------------------------------------------------------------------------------
 */

static json_t *message_to_new_json(const ProtobufCMessage *message, size_t depth, Flaw *flaw);

static json_t *bytes_to_new_json(Member *member, const ProtobufCBinaryData *bytes) {
  const char *text = bytes->len > 0 ? (const char *)bytes->data : "";
  if (!is_binary(member)) return json_stringn(text, bytes->len);
  g_autofree char *base64 = g_base64_encode((const guchar *)text, bytes->len);
  return json_string(base64);
}

static json_t *item_to_new_json(Member *member, const void *item, size_t depth, Flaw *flaw) {
  switch (member->type) {
  case PROTOBUF_C_TYPE_BOOL: return json_boolean(*(const protobuf_c_boolean *)item);
  case PROTOBUF_C_TYPE_INT32: return json_integer(*(const int32_t *)item);
  case PROTOBUF_C_TYPE_INT64: return json_sprintf("%" PRId64, *(const int64_t *)item);
  case PROTOBUF_C_TYPE_BYTES: return bytes_to_new_json(member, item);
  case PROTOBUF_C_TYPE_DOUBLE: {
    const double number = *(const double *)item;
    if (isfinite(number)) return json_real(number);
    return json_string(isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
  }
  case PROTOBUF_C_TYPE_ENUM: {
    const ProtobufCEnumValue *value =
        protobuf_c_enum_descriptor_get_value(member->descriptor, *(const int *)item);
    return is_null(member) ? json_null() : value ? json_string(value->name) : NULL;
  }
  default: return message_to_new_json(*(ProtobufCMessage *const *)item, depth + 1, flaw);
  }
}

/* Takes the entry. */
static bool add_entry(json_t *map, json_t *entry) {
  g_autoptr(json_t) taken = entry;
  const json_t *key = json_object_get(taken, "key");
  return json_object_setn(map, key ? json_string_value(key) : "", json_string_length(key),
                          json_object_get(taken, "value")) == 0;
}

static json_t *repeated_to_new_json(const ProtobufCMessage *message, Member *member, size_t depth,
                                    Flaw *flaw) {
  const char *items = *(char **)place_of(message, member);
  const bool map = is_map(member);
  g_autoptr(json_t) all = map ? json_object() : json_array();
  for (size_t i = 0; i < *(size_t *)quantifier_of(message, member); i++) {
    json_t *item = item_to_new_json(member, items + i * size_of(member), depth, flaw);
    if (map ? !add_entry(all, item) : json_array_append_new(all, item) != 0) return NULL;
  }
  return g_steal_pointer(&all);
}

static bool is_present(const ProtobufCMessage *message, Member *member) {
  const void *quantifier = quantifier_of(message, member);
  if (member->label == PROTOBUF_C_LABEL_REPEATED) return *(const size_t *)quantifier > 0;
  if (member->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
    return *(const uint32_t *)quantifier == member->id;
  if (member->type == PROTOBUF_C_TYPE_MESSAGE) return *(void **)place_of(message, member) != NULL;
  return *(const protobuf_c_boolean *)quantifier;
}

static json_t *timestamp_to_new_json(const ProtobufCMessage *message) {
  const int64_t seconds = *(int64_t *)place_of(message, &message->descriptor->fields[0]);
  const int32_t nanos = *(int32_t *)place_of(message, &message->descriptor->fields[1]);
  if (seconds < TIMESTAMP_MIN / RIFFLE_SECOND || seconds > TIMESTAMP_MAX / RIFFLE_SECOND ||
      nanos < 0 || nanos / NANOS_PER_MICRO >= RIFFLE_SECOND)
    return NULL;
  return json_string(timestamp_format(seconds * RIFFLE_SECOND + nanos / NANOS_PER_MICRO).text);
}

static json_t *message_to_new_json(const ProtobufCMessage *message, size_t depth, Flaw *flaw) {
  Type *type = message->descriptor;
  if (depth > MESSAGE_MAX_DEPTH)
    problem_set(&flaw->problem, "a message is nested over %d levels deep", MESSAGE_MAX_DEPTH);
  if (message->n_unknown_fields > 0) {
    g_autofree char *what = g_strdup_printf("field %" PRIu32, message->unknown_fields->tag);
    lack(flaw, what, type);
  }
  if (flaw->problem.message) return NULL;
  if (is_named(type, "Timestamp")) return timestamp_to_new_json(message);
  if (is_wrapper(type))
    return item_to_new_json(type->fields, place_of(message, type->fields), depth, flaw);
  g_autoptr(json_t) object = json_object();
  for (Member *member = type->fields; member < type->fields + type->n_fields; member++) {
    if (!is_present(message, member)) continue;
    if (member->type == PROTOBUF_C_TYPE_MESSAGE && is_named(member->descriptor, "Lacking"))
      lack(flaw, member->name, type);
    json_t *value = member->label == PROTOBUF_C_LABEL_REPEATED
                        ? repeated_to_new_json(message, member, depth, flaw)
                        : item_to_new_json(member, place_of(message, member), depth, flaw);
    if (json_object_set_new_nocheck(object, member->name, value) == 0) continue;
    problem_set(&flaw->problem, "'%s' of a %s is malformed", member->name, type->short_name);
    return NULL;
  }
  return g_steal_pointer(&object);
}

/* protobuf-c recurses with no limit, but allocates at each level, and gives up if that fails. */
typedef struct Budget {
  Arena *arena;
  uintptr_t first_frame;
  size_t bytes, parts;
} Budget;

static void *allocate(void *context, size_t size) {
  Budget *budget = context;
  budget->bytes += size;
  if (budget->bytes > UNPACK_MAX_BYTES || ++budget->parts > MESSAGE_MAX_PARTS ||
      budget->first_frame - (uintptr_t)__builtin_frame_address(0) > UNPACK_MAX_STACK)
    return NULL;
  return arena_alloc(budget->arena, 1, size);
}

static void leave_to_arena(G_GNUC_UNUSED void *context, G_GNUC_UNUSED void *memory) {}

json_t *transcode_bytes_to_new_json(Type *type, const uint8_t *bytes, size_t length, Flaw *flaw) {
  g_autoptr(Arena) arena = arena_new();
  Budget budget = {arena, (uintptr_t)__builtin_frame_address(0), 0, 0};
  const ProtobufCMessage *message = protobuf_c_message_unpack(
      type, &(ProtobufCAllocator){allocate, leave_to_arena, &budget}, length, bytes);
  if (message) return message_to_new_json(message, 0, flaw);
  problem_set(&flaw->problem, "the request is no %s, or is too deep or has too many parts",
              type->short_name);
  return NULL;
}

/* JSON to messages ------------------------------------------------------------------------------
 */

typedef struct Builder {
  Arena *arena;
  Flaw *flaw;
} Builder;

static ProtobufCMessage *build_message(const Builder *builder, Type *type, json_t *json);

static bool build_integer(const json_t *json, int64_t least, int64_t most, int64_t *number) {
  if (json_is_string(json))
    return g_ascii_string_to_signed(json_string_value(json), 10, least, most, number, NULL);
  const double real = json_real_value(json);
  const bool is_whole =
      json_is_real(json) && real == floor(real) && fabs(real) < ldexp(1, DBL_MANT_DIG);
  *number = is_whole ? (int64_t)real : json_integer_value(json);
  return (is_whole || json_is_integer(json)) && *number >= least && *number <= most;
}

static bool build_double(const json_t *json, double *number) {
  const char *text = json_string_value(json);
  char *end = NULL;
  *number = text ? g_ascii_strtod(text, &end) : json_number_value(json);
  return text ? end > text && !*end : json_is_number(json);
}

static bool build_enum(Member *member, const json_t *json, int *number) {
  const char *name = json_string_value(json);
  const ProtobufCEnumValue *value =
      name
          ? protobuf_c_enum_descriptor_get_value_by_name(member->descriptor, name)
          : protobuf_c_enum_descriptor_get_value(member->descriptor, (int)json_integer_value(json));
  if (value) *number = value->value;
  return value && (name || json_is_integer(json) || json_is_null(json));
}

static bool build_bytes(const Builder *builder, Member *member, const json_t *json,
                        ProtobufCBinaryData *bytes) {
  *bytes = (ProtobufCBinaryData){json_string_length(json), (uint8_t *)json_string_value(json)};
  if (!bytes->data || !is_binary(member)) return bytes->data != NULL;
  g_autoptr(GBytes) decoded = transcode_base64_to_new_bytes(json_string_value(json), bytes->len);
  if (!decoded) return false;
  const void *data = g_bytes_get_data(decoded, &bytes->len);
  bytes->data = arena_copy(builder->arena, data, bytes->len);
  return true;
}

static bool build_item(const Builder *builder, Member *member, json_t *json, void *item) {
  int64_t number = 0;
  switch (member->type) {
  case PROTOBUF_C_TYPE_BOOL: {
    /* A URL's parameters are all text. */
    const char *word = json_is_string(json) ? json_string_value(json) : "";
    *(protobuf_c_boolean *)item = json_is_true(json) || g_str_equal(word, "true");
    return json_is_boolean(json) || g_str_equal(word, "true") || g_str_equal(word, "false");
  }
  case PROTOBUF_C_TYPE_INT32:
    if (!build_integer(json, INT32_MIN, INT32_MAX, &number)) return false;
    *(int32_t *)item = (int32_t)number;
    return true;
  case PROTOBUF_C_TYPE_INT64: return build_integer(json, INT64_MIN, INT64_MAX, item);
  case PROTOBUF_C_TYPE_DOUBLE: return build_double(json, item);
  case PROTOBUF_C_TYPE_ENUM: return build_enum(member, json, item);
  case PROTOBUF_C_TYPE_BYTES: return build_bytes(builder, member, json, item);
  default:
    *(ProtobufCMessage **)item = build_message(builder, member->descriptor, json);
    return *(ProtobufCMessage **)item != NULL;
  }
}

static ProtobufCMessage *start_message(const Builder *builder, Type *type) {
  ProtobufCMessage *message = arena_alloc(builder->arena, 1, type->sizeof_message);
  protobuf_c_message_init(type, message);
  return message;
}

static void *claim(ProtobufCMessage *message, Member *member) {
  if (member->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
    *(uint32_t *)quantifier_of(message, member) = member->id;
  else if (member->type != PROTOBUF_C_TYPE_MESSAGE)
    *(protobuf_c_boolean *)quantifier_of(message, member) = true;
  return place_of(message, member);
}

static bool build_entries(const Builder *builder, Type *type, json_t *map,
                          ProtobufCMessage **entries) {
  const char *key = NULL;
  size_t length = 0;
  json_t *value = NULL;
  json_object_keylen_foreach(map, key, length, value) {
    ProtobufCMessage *entry = *entries++ = start_message(builder, type);
    *(ProtobufCBinaryData *)claim(entry, &type->fields[0]) =
        (ProtobufCBinaryData){length, (uint8_t *)key};
    if (!build_item(builder, &type->fields[1], value, claim(entry, &type->fields[1]))) return false;
  }
  return true;
}

static bool build_member(const Builder *builder, ProtobufCMessage *message, Member *member,
                         json_t *json) {
  if (json_is_null(json) && !is_null(member)) return true;
  if (member->label != PROTOBUF_C_LABEL_REPEATED) {
    const bool taken = (member->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) &&
                       *(uint32_t *)quantifier_of(message, member);
    return !taken && build_item(builder, member, json, claim(message, member));
  }
  /* Google's servers take a lone item for a list of one. */
  const bool lone = !is_map(member) && !json_is_array(json);
  const size_t count = is_map(member) ? json_object_size(json) : lone ? 1 : json_array_size(json);
  void *items = arena_alloc(builder->arena, count, size_of(member));
  *(void **)place_of(message, member) = items;
  *(size_t *)quantifier_of(message, member) = count;
  if (is_map(member))
    return json_is_object(json) && build_entries(builder, member->descriptor, json, items);
  for (size_t i = 0; i < count; i++) {
    if (!build_item(builder, member, lone ? json : json_array_get(json, i),
                    (char *)items + i * size_of(member)))
      return false;
  }
  return true;
}

static bool build_timestamp(ProtobufCMessage *message, const char *text) {
  riffle_time time = 0;
  if (!timestamp_parse(text, &time)) return false;
  const int64_t micros = (time % RIFFLE_SECOND + RIFFLE_SECOND) % RIFFLE_SECOND;
  *(int64_t *)claim(message, &message->descriptor->fields[0]) = (time - micros) / RIFFLE_SECOND;
  *(int32_t *)claim(message, &message->descriptor->fields[1]) = (int32_t)micros * NANOS_PER_MICRO;
  return true;
}

/* JSON may also spell a name as the API's definition does: field_path. */
static Member *find_member(Type *type, const char *key) {
  char name[64];
  size_t length = 0;
  for (const char *at = key; *at && length + 1 < sizeof name; at++) {
    if (*at == '_' && at[1])
      name[length++] = g_ascii_toupper(*++at);
    else
      name[length++] = *at;
  }
  name[length] = '\0';
  return protobuf_c_message_descriptor_get_field_by_name(type, name);
}

static ProtobufCMessage *build_message(const Builder *builder, Type *type, json_t *json) {
  ProtobufCMessage *message = start_message(builder, type);
  if (!json_is_object(json)) {
    const bool built = is_wrapper(type) ? build_member(builder, message, type->fields, json)
                                        : is_named(type, "Timestamp") && json_is_string(json) &&
                                              build_timestamp(message, json_string_value(json));
    return built ? message : NULL;
  }
  if (is_named(type, "Lacking")) return message;
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(json, key, value) {
    Member *member = find_member(type, key);
    if (!member)
      lack(builder->flaw, arena_format(builder->arena, "the field '%.100s'", key), type);
    else if (!build_member(builder, message, member, value))
      problem_set(&builder->flaw->problem, "'%s' of a %s is malformed", key, type->short_name);
    if (builder->flaw->problem.message) return NULL;
  }
  return message;
}

json_t *transcode_to_new_canonical(Type *type, json_t *json, Flaw *flaw) {
  g_assert(json_is_object(json));
  g_autoptr(Arena) arena = arena_new();
  const ProtobufCMessage *message = build_message(&(Builder){arena, flaw}, type, json);
  return message ? message_to_new_json(message, 0, flaw) : NULL;
}

bool transcode_append_bytes(GByteArray *bytes, Type *type, json_t *json, Flaw *flaw) {
  g_assert(json_is_object(json));
  g_autoptr(Arena) arena = arena_new();
  const ProtobufCMessage *message = build_message(&(Builder){arena, flaw}, type, json);
  if (!message) return false;
  const guint start = bytes->len;
  g_byte_array_set_size(bytes, start + (guint)protobuf_c_message_get_packed_size(message));
  protobuf_c_message_pack(message, bytes->data + start);
  return true;
}
