#include "documents.h"

#include <string.h>

enum { MAX_ID_BYTES = 1500 };

Answer lanterns_refusal(riffle_pool *pool, int status, const char *code, const char *message) {
  const riffle_value *error = RIFFLE_MAP_OF(pool, {"code", riffle_string(pool, code)},
                                            {"message", riffle_string(pool, message)});
  return (Answer){status, RIFFLE_MAP_OF(pool, {"error", error})};
}

bool is_document_id(const char *text) {
  size_t length = strlen(text);
  bool dots = strcmp(text, ".") == 0 || strcmp(text, "..") == 0;
  bool reserved =
      length >= 4 && strncmp(text, "__", 2) == 0 && strcmp(text + length - 2, "__") == 0;
  return length > 0 && length <= MAX_ID_BYTES && !strchr(text, '/') && !dots && !reserved;
}

const char *document_path(riffle_db *db, const char *collection, const char *id) {
  return riffle_format(riffle_pool_of(db), "%s/%s", collection, id)->text;
}

const riffle_value *with_id(riffle_db *db, const riffle_value *fields, const char *id) {
  riffle_pool *pool = riffle_pool_of(db);
  return riffle_with(pool, fields, &(riffle_entry){"id", riffle_string(pool, id)}, 1);
}

const char *string_field(const riffle_value *fields, const char *name) {
  return riffle_as_string(riffle_find(fields, name), "");
}

bool has_status(const riffle_value *fields, const char *status) {
  return strcmp(string_field(fields, "status"), status) == 0;
}

const riffle_value *where(riffle_db *db, const char *field, const char *comparison,
                          const riffle_value *value) {
  riffle_pool *pool = riffle_pool_of(db);
  const riffle_value *filter =
      RIFFLE_LIST_OF(pool, riffle_string(pool, field), riffle_string(pool, comparison), value);
  return RIFFLE_MAP_OF(pool, {"where", RIFFLE_LIST_OF(pool, filter)});
}

static const char *block_path(riffle_db *db, const char *blocker, const char *blocked) {
  return riffle_format(riffle_pool_of(db), "blocks/%s_%s", blocker, blocked)->text;
}

bool read_blocked(riffle_db *tx, const char *one, const char *other, bool *blocked) {
  const riffle_value *by_one = NULL;
  const riffle_value *by_other = NULL;
  if (!riffle_get(tx, block_path(tx, one, other), &by_one)) return false;
  if (!riffle_get(tx, block_path(tx, other, one), &by_other)) return false;
  *blocked = by_one || by_other;
  return true;
}
