/* For tests that use riffle as its users do. Tests run in the root of the repository. */
#ifndef SIM_TESTS_SUPPORT_COMMAND_H
#define SIM_TESTS_SUPPORT_COMMAND_H

#include "sim/base/value_json.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

/* Everything returned here lasts until the test program ends. */
typedef struct Finished {
  int status; /* the exit status, or 128 plus the signal */
  const char *out;
  const char *err;
  json_t *json; /* standard output, if it is JSON */
} Finished;

/* Runs a program, found on PATH. `argv` ends with NULL. */
Finished run_program(const char *const *argv);
#define RUN(...) run_program((const char *const[]){__VA_ARGS__, NULL})
#define RIFFLE(...) RUN(built("riffle"), __VA_ARGS__)

/* The path of something in the build folder under test. */
const char *built(const char *name);

/* The path of `name` in a folder that is removed at exit, and the same after writing it. */
const char *scratch_path(const char *name);
const char *scratch_file(const char *name, const char *content);

const char *text_of(const char *format, ...) G_GNUC_PRINTF(1, 2);
const char *content_of(const char *path);

/* The number in an environment variable, if that is set. */
int number_from(const char *variable, int otherwise);

/* The member at a dotted path such as "scenarios.0.verdict", or NULL. */
json_t *json_at(json_t *json, const char *path);
/* That member as compact JSON with sorted keys, a string without its quotes, or "(missing)". */
const char *json_text_at(json_t *json, const char *path);

#define assert_contains(text, part)                                                                \
  do {                                                                                             \
    const char *whole_ = (text);                                                                   \
    if (!strstr(whole_, part)) fail_msg("no \"%s\" in:\n%s", part, whole_);                        \
  } while (0)

#define assert_status(finished, expected)                                                          \
  do {                                                                                             \
    Finished ended_ = (finished);                                                                  \
    if (ended_.status != (expected))                                                               \
      fail_msg("exit %d, not %d:\n%s%s", ended_.status, expected, ended_.out, ended_.err);         \
  } while (0)

#endif
