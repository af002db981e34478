#include "reference/api/rate_bucket.h"
#include "sim/tests/support_command.h"

static void gives_each_user_a_minute_of_their_own(void **state) {
  static const struct {
    const char *user;
    int milliseconds, wait;
  } REQUESTS[] = {{"bob", 0, 0},     {"bob", 0, 0},      {"bob", 0, 60},     {"eve", 30000, 0},
                  {"eve", 30000, 0}, {"bob", 59999, 1},  {"bob", 60000, 0},  {"eve", 60000, 30},
                  {"bob", 60000, 0}, {"bob", 61500, 59}, {"bob", 200000, 0}, {"eve", 200000, 0}};
  g_autoptr(RateBucket) bucket = rate_bucket_new(2);
  for (size_t i = 0; i < G_N_ELEMENTS(REQUESTS); i++) {
    riffle_time now = REQUESTS[i].milliseconds * RIFFLE_SECOND / 1000;
    assert_int_equal(rate_bucket_take(bucket, REQUESTS[i].user, now), REQUESTS[i].wait);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(gives_each_user_a_minute_of_their_own)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
