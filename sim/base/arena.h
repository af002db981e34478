/*
 * A bump allocator: allocation is O(1) and everything is freed at once.
 *
 * Out of memory, here and throughout riffle, follows GLib's policy: the process ends. No caller
 * checks for NULL.
 */
#ifndef SIM_BASE_ARENA_H
#define SIM_BASE_ARENA_H

#include <glib.h>
#include <stddef.h>

typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

/* Frees all that was allocated, but keeps a block for reuse. */
void arena_reset(Arena *arena);

/* Zeroed memory for `count` items, aligned for pointers, integers and doubles. */
void *arena_alloc(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

/* A copy of `size` bytes, followed by a NUL. */
void *arena_copy(Arena *arena, const void *bytes, size_t size);
char *arena_format(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
