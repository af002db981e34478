/* Allows each user so many requests in the minute that starts with their first. */
#ifndef REFERENCE_API_RATE_BUCKET_H
#define REFERENCE_API_RATE_BUCKET_H

#include "riffle.h"

#include <glib.h>

typedef struct RateBucket RateBucket;

RateBucket *rate_bucket_new(int per_minute);
void rate_bucket_free(RateBucket *bucket);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RateBucket, rate_bucket_free)

/* 0 if the request may go ahead, else the seconds until one may. `now` must never go back. */
int rate_bucket_take(RateBucket *bucket, const char *user, riffle_time now);

#endif
