#include "rate_bucket.h"

#define MINUTE (60 * RIFFLE_SECOND)

typedef struct Window {
  char *user;
  riffle_time ends;
  int used;
} Window;

struct RateBucket {
  int per_minute;
  GHashTable *by_user;
  GQueue oldest_first;
};

RateBucket *rate_bucket_new(int per_minute) {
  RateBucket *bucket = g_malloc0(sizeof *bucket);
  bucket->per_minute = per_minute;
  bucket->by_user = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  return bucket;
}

void rate_bucket_free(RateBucket *bucket) {
  g_queue_clear(&bucket->oldest_first);
  g_hash_table_unref(bucket->by_user);
  g_free(bucket);
}

static void forget_ended_windows(RateBucket *bucket, riffle_time now) {
  const Window *oldest = NULL;
  while ((oldest = g_queue_peek_head(&bucket->oldest_first)) && oldest->ends <= now) {
    g_queue_pop_head(&bucket->oldest_first);
    g_hash_table_remove(bucket->by_user, oldest->user);
  }
}

int rate_bucket_take(RateBucket *bucket, const char *user, riffle_time now) {
  forget_ended_windows(bucket, now);
  Window *window = g_hash_table_lookup(bucket->by_user, user);
  if (!window) {
    window = g_malloc(sizeof *window);
    *window = (Window){.user = g_strdup(user), .ends = now + MINUTE};
    g_hash_table_insert(bucket->by_user, window->user, window);
    g_queue_push_tail(&bucket->oldest_first, window);
  }
  if (window->used == bucket->per_minute)
    return (int)((window->ends - now + RIFFLE_SECOND - 1) / RIFFLE_SECOND);
  window->used++;
  return 0;
}
