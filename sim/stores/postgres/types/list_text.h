/* The text of arrays, as in {1,"a b",NULL}, and of records, as in (1,"a b",). */
#ifndef SIM_STORES_POSTGRES_TYPES_LIST_TEXT_H
#define SIM_STORES_POSTGRES_TYPES_LIST_TEXT_H

#include "sim/stores/postgres/types/datum.h"

/* Refuses bounds and more than one dimension. */
Datum array_parse(riffle_pool *pool, const PgType *element, const char *text, PgError *error);
/* Appends the text of one element, in quotes if it needs them. */
void array_print_element(GString *text, const char *element);
Datum record_parse(riffle_pool *pool, const PgType *type, const char *text, PgError *error);
void list_print(GString *text, const PgType *type, Datum list);

/* Reads a record's field or a range's bound, up to one of `ends`. NULL if none comes. */
const char *field_read(const char *at, const char *ends, GString *field);
/* Appends one, in quotes if a record would need them or it holds any of `special`. */
void field_print(GString *text, const char *field, const char *special);

/* Returns NULL. */
void *array_refuse_dimensions(PgError *error);

#endif
