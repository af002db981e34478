#include "sim/actors/postgres_wire/message.h"

#include <string.h>

Reader read_part(Reader *reader, int64_t length) {
  reader->failed |= length < 0 || (size_t)length > reader_left(reader);
  const Reader part = {reader->at, reader->at + (reader->failed ? 0 : length), reader->failed};
  reader->at = part.end;
  return part;
}

int64_t read_integer(Reader *reader, size_t size) {
  const Reader part = read_part(reader, (int64_t)size);
  if (part.failed) return 0;
  uint64_t bits = *part.at & 0x80 ? UINT64_MAX : 0;
  for (size_t i = 0; i < size; i++) bits = bits << 8 | part.at[i];
  return (int64_t)bits;
}

size_t read_count(Reader *reader) {
  return (uint16_t)read_integer(reader, 2);
}

const char *read_string(Reader *reader) {
  const uint8_t *end = reader_left(reader) ? memchr(reader->at, 0, reader_left(reader)) : NULL;
  const Reader part = read_part(reader, end ? end + 1 - reader->at : -1);
  return part.failed ? "" : (const char *)part.at;
}

static void put_integer(uint8_t *at, uint64_t bits, size_t size) {
  for (size_t i = size; i-- > 0; bits >>= 8) at[i] = (uint8_t)bits;
}

void write_bytes(GByteArray *bytes, const void *from, size_t length) {
  if (length) g_byte_array_append(bytes, from, (guint)length);
}

void write_integer(GByteArray *bytes, int64_t integer, size_t size) {
  uint8_t room[sizeof integer];
  put_integer(room, (uint64_t)integer, size);
  write_bytes(bytes, room, size);
}

void write_string(GByteArray *bytes, const char *text) {
  write_bytes(bytes, text, strlen(text) + 1);
}

size_t write_value(GByteArray *bytes) {
  write_integer(bytes, 0, 4);
  return bytes->len - 4;
}

void write_value_end(GByteArray *bytes, size_t place) {
  put_integer(bytes->data + place, bytes->len - place - 4, 4);
}

size_t write_message(GByteArray *bytes, char type) {
  write_bytes(bytes, &type, 1);
  return write_value(bytes);
}

void write_message_end(GByteArray *bytes, size_t place) {
  put_integer(bytes->data + place, bytes->len - place, 4);
}
