/*
 * Converts the messages of firestore.proto between protobuf and JSON. The calls are written on JSON
 * alone, and what they are given has the types that the descriptors declare, in one spelling: a
 * 64-bit integer is a string, an enumeration a name, and binary data padded base64.
 */
#ifndef SIM_ACTORS_FIRESTORE_WIRE_TRANSCODE_H
#define SIM_ACTORS_FIRESTORE_WIRE_TRANSCODE_H

#include "sim/base/value_json.h"

#include <protobuf-c/protobuf-c.h>

/* A commit takes 10 MiB of data. The parts bound what a small message can cost in memory. */
enum { MESSAGE_MAX_BYTES = 16 * 1024 * 1024, MESSAGE_MAX_PARTS = 1500000, MESSAGE_MAX_DEPTH = 200 };

/* Why a message cannot be used. */
typedef struct Flaw {
  Problem problem;
  bool lacking; /* it may be sound, but has the part that the problem names, which riffle lacks */
} Flaw;

/* The request and response of a call such as "Commit", or NULL. */
const ProtobufCMethodDescriptor *transcode_method(const char *name);

/* Both give NULL for a flaw. */
json_t *transcode_bytes_to_new_json(const ProtobufCMessageDescriptor *type, const uint8_t *bytes,
                                    size_t length, Flaw *flaw);
json_t *transcode_to_new_canonical(const ProtobufCMessageDescriptor *type, json_t *json,
                                   Flaw *flaw);

bool transcode_append_bytes(GByteArray *bytes, const ProtobufCMessageDescriptor *type, json_t *json,
                            Flaw *flaw);

/* Takes either alphabet, with or without padding. NULL if the text is not base64. */
GBytes *transcode_base64_to_new_bytes(const char *text, size_t length);

#endif
