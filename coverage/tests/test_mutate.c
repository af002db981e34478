/* The mutant runner calls nothing a kill that is not one. */
#include "sim/tests/support_command.h"

static void tells_kills_from_survivors_and_errors(void **state) {
  static const struct {
    const char *edit;
    int status;
    const char *output;
  } CASES[] = {
      {"'> silence', '>= silence'", 0, "\"newlyDown totals 2\" in scenarios/liveness/devices.lua"},
      {"'bool silent', 'const bool silent'", 1, "SURVIVED"},
      {"'no such text', ''", 2, "it does not apply"},
      {"'silent', 'quiet'", 2, "it does not apply"},
      {"'> silence', '> no_such_name'", 2, "it does not compile"},
      {"'> silence', '> (__builtin_trap(), 0)'", 2, "riffle exited with"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    const char *mutants =
        scratch_file(text_of("mutants%zu.lua", i),
                     text_of("return {{'m', 'reference/liveness/classify.c', %s}}", CASES[i].edit));
    Finished finished = RUN("lua5.4", "coverage/mutate.lua", built("riffle"), mutants);
    assert_status(finished, CASES[i].status);
    assert_contains(finished.out, CASES[i].output);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(tells_kills_from_survivors_and_errors)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
