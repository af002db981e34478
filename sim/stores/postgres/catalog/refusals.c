/* What the schema defines and riffle lacks, refused when a statement reaches it. */
#include "sim/stores/postgres/catalog/catalog.h"

#include "sim/stores/postgres/types/cast.h"

bool object_is_supported(const Object *object, PgError *error) {
  return !object->refusal || pgerror_refuse_again(error, object->refusal, "\"%s\"", object->name);
}

bool table_allows_write(const Table *table, WriteCommand command, PgError *error) {
  for (size_t i = 0; i < table->write_refusal_count; i++) {
    const WriteRefusal *refusal = &table->write_refusals[i];
    if (refusal->commands & command)
      return pgerror_refuse_again(error, refusal->message, "writing \"%s\"", table->object.name);
  }
  return true;
}

typedef struct Use {
  riffle_pool *pool;
  const PgType *const *types;
  size_t count;
  bool is_cast;
  PgError *error;
} Use;

/* Whether PostgreSQL might choose what was omitted for an argument. It errs towards yes. */
static bool may_take(const Use *use, size_t position, const PgType *declared) {
  const PgType *given = use->types[position];
  if (given->kind == PG_UNKNOWN && use->count == 2 && !use->is_cast) given = use->types[!position];
  if (!declared || (given->kind == PG_UNKNOWN && !use->is_cast)) return true;
  given = pgtype_base(use->pool, given);
  if (declared->oid || given->oid)
    return declared->oid == given->oid ||
           (!use->is_cast && declared->kind == PG_RECORD && given->kind == PG_RECORD);
  return use->is_cast ? given == declared : cast_exists(given, declared, CAST_IMPLICIT);
}

static bool passes_by(void *context, const riffle_value *message, const void *entry) {
  const Use *use = context;
  const Omission *omission = entry;
  if (omission->count != use->count) return true;
  for (size_t i = 0; i < use->count; i++) {
    if (!may_take(use, i, omission->types[i])) return true;
  }
  return pgerror_refuse(use->error, "%s", message->text);
}

bool catalog_supports(riffle_pool *pool, const Catalog *catalog, const char *name,
                      const PgType *const *types, size_t count, PgError *error) {
  return !catalog->omissions ||
         tree_each(tree_get(catalog->omissions, riffle_string(pool, name)), NULL, passes_by,
                   &(Use){pool, types, count, g_str_equal(name, OMITTED_CAST), error});
}
