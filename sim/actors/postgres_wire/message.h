/* Reading and writing the protocol's integers, strings and messages. */
#ifndef SIM_ACTORS_POSTGRES_WIRE_MESSAGE_H
#define SIM_ACTORS_POSTGRES_WIRE_MESSAGE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Reading past the end gives zeros and empty strings, and sets `failed`. */
typedef struct Reader {
  const uint8_t *at, *end;
  bool failed;
} Reader;

/* A signed integer of `size` bytes, from 1 to 8. */
int64_t read_integer(Reader *reader, size_t size);
/* An unsigned count of two bytes. */
size_t read_count(Reader *reader);
const char *read_string(Reader *reader);
/* The next `length` bytes, as a reader of their own. */
Reader read_part(Reader *reader, int64_t length);

static inline size_t reader_left(const Reader *reader) {
  return (size_t)(reader->end - reader->at);
}
static inline bool reader_is_spent(const Reader *reader) {
  return !reader->failed && reader->at == reader->end;
}

void write_integer(GByteArray *bytes, int64_t integer, size_t size);
void write_bytes(GByteArray *bytes, const void *from, size_t length);
void write_string(GByteArray *bytes, const char *text);

/* Begins a message, and returns the place to give to write_message_end. */
size_t write_message(GByteArray *bytes, char type);
void write_message_end(GByteArray *bytes, size_t place);
/* The same for a value, whose length does not count itself. */
size_t write_value(GByteArray *bytes);
void write_value_end(GByteArray *bytes, size_t place);

#endif
