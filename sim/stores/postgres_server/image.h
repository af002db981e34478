/*
 * The rows and sequences that a setup has left, and the way back to them after a schedule.
 *
 * Only tables that some schedule has written are restored, so the cost does not grow with the
 * schema. Each is emptied, vacuumed and filled again, which gives every schedule the same stored
 * order and the same statistics. A role that is no superuser cannot switch foreign keys off, so it
 * restores in place a table that saved rows refer to, and then clusters it by its primary key.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_IMAGE_H
#define SIM_STORES_POSTGRES_SERVER_IMAGE_H

#include "sim/stores/postgres_server/scratch.h"

typedef struct Image Image;

/* Creates the function that image_note_commit calls. */
bool image_prepare(const Scratch *scratch, Problem *problem);

/* NULL if the database could not be put back to what it is now; it must then be wiped. */
Image *image_new(const Scratch *scratch);
void image_free(Image *image);

/* Notes what the open transaction on `link` has written. False if no restore could undo that. */
bool image_note_commit(Image *image, PGconn *link);

/*
 * No connection may be in a transaction. Only setval can move a sequence unseen, so without it
 * `every_sequence` may be false. After a failure the database must be wiped.
 */
bool image_restore(Image *image, bool every_sequence);

#endif
