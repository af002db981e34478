#include "sim/base/arena.h"

#include <sanitizer/asan_interface.h>
#include <string.h>

enum { ALIGNMENT = 8, FIRST_BLOCK_BYTES = 2048, LARGEST_BLOCK_BYTES = 256 * 1024 };

typedef struct Block {
  struct Block *older;
  size_t size;
  char bytes[];
} Block;

struct Arena {
  Block *block;
  size_t used;
};

Arena *arena_new(void) {
  return g_new0(Arena, 1);
}

static void free_blocks(Block *block) {
  while (block) {
    Block *older = block->older;
    g_free(block);
    block = older;
  }
}

void arena_free(Arena *arena) {
  if (!arena) return;
  free_blocks(arena->block);
  g_free(arena);
}

void arena_reset(Arena *arena) {
  if (!arena->block) return;
  free_blocks(g_steal_pointer(&arena->block->older));
  ASAN_POISON_MEMORY_REGION(arena->block->bytes, arena->block->size);
  arena->used = 0;
}

static void add_block(Arena *arena, size_t needed) {
  size_t size = arena->block ? MIN(arena->block->size * 2, LARGEST_BLOCK_BYTES) : FIRST_BLOCK_BYTES;
  size = MAX(size, needed);
  Block *block = g_malloc(sizeof *block + size);
  *block = (Block){.older = arena->block, .size = size};
  ASAN_POISON_MEMORY_REGION(block->bytes, size);
  arena->block = block;
  arena->used = 0;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
  size_t bytes = 0;
  if (!g_size_checked_mul(&bytes, count, size) || bytes > G_MAXSSIZE) g_error("out of memory");
  size_t padded = (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
  if (!arena->block || padded > arena->block->size - arena->used) add_block(arena, padded);
  char *memory = arena->block->bytes + arena->used;
  arena->used += padded;
  ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
  return memset(memory, 0, bytes);
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
  void *copy = arena_alloc(arena, size + 1, 1);
  return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_format(Arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return arena_copy(arena, text, strlen(text));
}
