/*
 * Which generated ids nothing looks at. docs/architecture.md has the argument.
 *
 * A class is all the columns, parameters and generators between which statements copy values or
 * test them for equality. Classes only ever merge. One is opaque, and its sequence gives
 * placeholders, while all of these hold:
 *
 *   - no statement has looked at a member in any other way;
 *   - it has one sequence;
 *   - each real value in it is below those that the sequence has yet to give.
 */
#ifndef SIM_STORES_POSTGRES_ENGINE_ID_CLASSES_H
#define SIM_STORES_POSTGRES_ENGINE_ID_CLASSES_H

#include "sim/stores/placeholder.h"
#include "sim/stores/postgres/engine/state.h"

typedef struct IdClasses IdClasses;
typedef struct IdClass IdClass;

IdClasses *id_classes_new(riffle_pool *pool);
void id_classes_free(IdClasses *classes);

/* Tells them the database after each step of the setup. */
void id_classes_start_from(IdClasses *classes, const Database *database);

IdClass *id_class_new(IdClasses *classes);
IdClass *id_class_of_column(IdClasses *classes, Oid table, size_t slot);
IdClass *id_class_of_sequence(IdClasses *classes, Oid sequence);
IdClass *id_class_of_uuids(IdClasses *classes);

void id_classes_merge(IdClasses *classes, IdClass *a, IdClass *b);
/* A value, which may be a placeholder, enters the class or is compared with it. */
void id_classes_admit(IdClasses *classes, IdClass *id_class, Datum value);
void id_classes_expose(IdClasses *classes, IdClass *id_class);
void id_classes_expose_sequences(IdClasses *classes);
/* Exposes the class of each placeholder in a value, at any depth. */
void id_classes_expose_within(IdClasses *classes, const riffle_value *value);
/* Exposes what decides the order in which a table is read. */
void id_classes_expose_order(IdClasses *classes, const Table *table);
/* Members of the class reach a caller, who cannot be audited with every uuid. */
void id_classes_hand_over(IdClass *id_class);

/* The placeholder for this draw of a sequence, or NULL if it has to give a real value. */
const riffle_value *id_classes_draw(IdClasses *classes, const Sequence *sequence,
                                    const riffle_value *draw);
void id_classes_note_uuid(IdClasses *classes);

/* Whether a class that had given placeholders has stopped being opaque since the last call. */
bool id_classes_take_withdrawal(IdClasses *classes);
/* Whether actors have drawn uuids, and their order may show. */
bool id_classes_show_uuids(IdClasses *classes);
/* False unless the value is a placeholder that has been given. */
bool id_classes_range(const IdClasses *classes, const riffle_value *value, IdRange *range);

#endif
