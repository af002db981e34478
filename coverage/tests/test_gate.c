/* The gate on a small project of its own, compiled with --coverage. */
#include "sim/tests/support_command.h"

static const char PROGRAM[] = "int main(int argc, char **argv) {\n"
                              "  if (argc > 1)\n"
                              "    return 0; /* the rare path */\n"
                              "  return 0;\n"
                              "}\n";
static const char BUILD_AND_RUN[] =
    "capture=$PWD/coverage/capture.lua && cd \"$1\" &&"
    " cc --coverage -c app/main.c lib/unlinked.c app/tests/test.c && cc --coverage main.o -o main "
    "&&"
    " ./main && lua5.4 \"$capture\" main.o >common.info &&"
    " ./main rare && lua5.4 \"$capture\" main.o unlinked.o test.o rules.info >both.info";

static int build_and_run(void **state) {
  scratch_file("a project/app/main.c", PROGRAM);
  scratch_file("a project/app/tests/test.c", "void excluded(void) {}\n");
  scratch_file("a project/lib/unlinked.c", "\nint unlinked(void) {\n  return 1;\n}\n");
  scratch_file("a project/rules.info", "SF:rules/a.rules\nDA:4,2\nDA:5,0\nBRDA:4,0,0,2\n"
                                       "BRDA:4,0,1,0\nBRDA:5,0,0,-\nend_of_record\n");
  assert_status(RUN("sh", "-c", BUILD_AND_RUN, "sh", scratch_path("a project")), 0);
  return 0;
}

static void judges_by_the_thresholds(void **state) {
#define AREA(prefix, lines, branches)                                                              \
  "{name = 'it', prefix = '" prefix "', lines = " #lines ", branches = " #branches "}"
#define RARE "{file = 'app/main.c', text = 'rare path'}"
  static const struct {
    const char *area, *reached, *tracefile;
    int status;
    const char *output;
  } CASES[] = {
      {AREA("app/", 100, 100), RARE, "both.info", 0, "app/main.c:3 (\"rare path\") ran 1 times"},
      {AREA("app/", 75, 50), "", "common.info", 0, " 75.0%     3/4 "},
      {AREA("app/", 76, 50), "", "common.info", 1,
       "lines are below 76%. Uncovered:\n  app/main.c: 3\n"},
      {AREA("app/", 75, 51), "", "common.info", 1,
       "branches are below 51%. Uncovered:\n  app/main.c: 2\n"},
      {AREA("lib/", 1, 0), "", "both.info", 1, "lib/unlinked.c: 2 3\n"},
      {AREA("rules/", 100, 0), "", "both.info", 1, "rules/a.rules: 5\n"},
      {AREA("rules/", 50, 34), "", "both.info", 1, "rules/a.rules: 4 5\n"},
      {AREA("none/", 0, 0), "", "both.info", 1, "it: nothing was measured"},
      {"", RARE, "common.info", 1, "no scenario reaches app/main.c:3"},
      {"", "{file = 'app/main.c', text = 'gone'}", "both.info", 1, "no line of app/main.c holds"},
  };
  g_autofree char *gate = g_canonicalize_filename("coverage/gate.lua", NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    const char *thresholds =
        scratch_file(text_of("thresholds%zu.lua", i),
                     text_of("return {areas = {%s}, reached_by_scenarios = {%s}}", CASES[i].area,
                             CASES[i].reached));
    Finished finished = RUN("env", "-C", scratch_path("a project"), "lua5.4", gate, thresholds,
                            CASES[i].tracefile, CASES[i].tracefile);
    assert_status(finished, CASES[i].status);
    assert_contains(finished.out, CASES[i].output);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(judges_by_the_thresholds)};
  return cmocka_run_group_tests(tests, build_and_run, NULL);
}
