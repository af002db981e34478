/* The man page, the completion and the editor's definitions keep in step with the program. */
#include "sim/base/file.h"
#include "sim/tests/support_command.h"

static const char *const COMMANDS[] = {"init",         "run",         "race",
                                       "schema check", "rules check", "rules test",
                                       "rules diff",   "rules audit", "serve firestore"};

/* What bash would offer at the end of `line`, one word to a line. */
static const char *complete(const char *line) {
  const char *script = ". sim/install/completion.bash; compopt() { echo '(files)'; }\n"
                       "IFS=' ' read -ra COMP_WORDS <<<\"riffle ${2/=/ = }\"\n"
                       "[[ $2 == *' ' || ! $2 ]] && COMP_WORDS+=('')\n"
                       "COMP_CWORD=$((${#COMP_WORDS[@]} - 1))\n"
                       "word=${COMP_WORDS[-1]#=} previous=${COMP_WORDS[-2]}\n"
                       "_riffle \"$1\" \"$word\" \"$previous\"\n"
                       "for reply in \"${COMPREPLY[@]}\"; do echo \"$reply\"; done";
  Finished bash = RUN("bash", "-c", script, "bash", built("riffle"), line);
  assert_string_equal(bash.err, "");
  return bash.out;
}

static const char *help_of(const char *command) {
  Finished help = RUN("sh", "-c", "\"$0\" $1 --help", built("riffle"), command);
  assert_status(help, 0);
  return help.out;
}

/* The part of the man page about `command`, without roff's escapes. */
static const char *manual_of(const char *command) {
  g_autoptr(GString) page = g_string_new(content_of(built("riffle.1")));
  g_string_replace(page, "\\-", "-", 0);
  const char *heading = text_of(".SS riffle %s ", command);
  assert_contains(page->str, heading);
  const char *start = strstr(page->str, heading);
  return text_of("%.*s", (int)(strstr(start, "\n.S") - start), start);
}

static void every_option_is_in_the_man_page_and_is_completed(void **state) {
  g_autoptr(GRegex) option = g_regex_new("^  (?:-., )?(--[a-z-]+)", G_REGEX_MULTILINE, 0, NULL);
  int seen = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
    const char *help = help_of(COMMANDS[i]);
    const char *manual = manual_of(COMMANDS[i]);
    const char *offered = complete(text_of("%s --", COMMANDS[i]));
    assert_contains(help, text_of("Usage:\n  riffle %s [OPTION]... ", COMMANDS[i]));
    assert_contains(manual, "Examples:\n.EX\n  riffle ");
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(option, help, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
      g_autofree char *name = g_match_info_fetch(match, 1);
      assert_contains(offered, text_of("%s\n", name));
      if (strcmp(name, "--help") != 0) assert_contains(manual, name);
      seen++;
    }
  }
  assert_true(seen > 30);
}

static void every_command_is_completed(void **state) {
  g_auto(GStrv) lines = g_strsplit(help_of(""), "\n", -1);
  size_t seen = 0;
  for (char **line = lines; *line; line++) {
    char first[16];
    char second[16];
    int words =
        g_str_has_prefix(*line, "  ") ? sscanf(*line, " %15[a-z] %15[a-z]", first, second) : 0;
    if (words > 0) assert_contains(complete(""), text_of("%s\n", first));
    if (words > 1) assert_contains(complete(text_of("%s ", first)), text_of("%s\n", second));
    seen += words > 0;
  }
  assert_int_equal(seen, G_N_ELEMENTS(COMMANDS));
}

static void values_and_files_are_completed(void **state) {
  assert_string_equal(complete("init f"), "firestore\n");
  assert_string_equal(complete("run --without sy"), "symmetry\n");
  assert_string_equal(complete("run --without=step"), "step-cache\n");
  assert_string_equal(complete("rules diff --fail-on="), "loosened\nany\n");
  assert_string_equal(complete("run --jobs "), "");
  assert_string_equal(complete("run --lcov "), "(files)\n");
  assert_string_equal(complete("run --json "), "(files)\n");
}

static void the_values_offered_are_accepted(void **state) {
  const char *const options[] = {"--isolation", "--without"};
  for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
    g_auto(GStrv) values = g_strsplit(complete(text_of("run %s ", options[i])), "\n", -1);
    assert_true(g_strv_length(values) > 3);
    for (char **value = values; **value; value++)
      assert_contains(RIFFLE("run", options[i], *value, "absent.lua").err, "absent.lua");
  }
}

static void the_definitions_match_the_binding(void **state) {
  g_autoptr(GPtrArray) files = g_ptr_array_new_null_terminated(0, g_free, TRUE);
  assert_true(file_find("sim/actors/lua", ".c", files, NULL));
  g_autofree char *sources = g_strjoinv(" ", (char **)files->pdata);
  assert_status(RIFFLE("run", "--outcomes", "--set", text_of("sources=%s", sources),
                       "sim/install/tests/definitions.lua"),
                0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_option_is_in_the_man_page_and_is_completed),
      cmocka_unit_test(every_command_is_completed),
      cmocka_unit_test(values_and_files_are_completed),
      cmocka_unit_test(the_values_offered_are_accepted),
      cmocka_unit_test(the_definitions_match_the_binding),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
