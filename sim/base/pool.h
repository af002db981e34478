/*
 * The pool interns values and blobs, so that equal content has one address and a whole database
 * state can be compared or hashed as a pointer. Interning costs one hash of the object's own
 * bytes. Nothing leaves a pool before it is freed.
 */
#ifndef SIM_BASE_POOL_H
#define SIM_BASE_POOL_H

#include "riffle.h"
#include "sim/base/arena.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(riffle_pool, riffle_pool_free)

/* Memory that lasts as long as the pool. */
Arena *pool_arena(riffle_pool *pool);

/*
 * The one copy of these bytes. To intern a struct, give it no padding (or memset it first), and
 * let it point only to things that are interned themselves.
 */
const void *pool_blob(riffle_pool *pool, const void *bytes, size_t size);
size_t blob_size(const void *blob);

/* Blobs count from 1 in order of creation, and NULL is 0. Unlike an address, this is repeatable. */
uint32_t blob_id(const void *blob);

/* A slot, at first NULL, where the blob's maker may keep what it has computed from the blob. */
void **blob_memo(const void *blob);

/* The one copy of `value`, whose hash is set and whose text, items or fields take `size` bytes. */
const riffle_value *pool_value(riffle_pool *pool, const riffle_value *value, size_t size);

#endif
