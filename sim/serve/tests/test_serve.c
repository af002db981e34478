/* `riffle serve firestore`, with curl for a client. */
#include "sim/tests/support_command.h"

#define CURL "curl -s --noproxy '*' "
#define DOCUMENTS "\"$FIRESTORE_EMULATOR_HOST/v1/projects/p/databases/(default)/documents"
#define RULES                                                                                      \
  "service cloud.firestore { match /databases/{d}/documents/c/{id} {\n allow get: if id == "       \
  "'a';\n allow list: if false; } }"

/* Runs in the scratch folder, with these options and this script as the command. */
static Finished serve(const char *options, const char *script) {
  return RUN("sh", "-c", "cd \"$1\" && exec \"$0\" serve firestore $2 -- sh -c \"$3\"",
             built("riffle"), scratch_path("."), options, script);
}

static void it_exits_as_its_command_does(void **state) {
  assert_status(serve("", "exit 7"), 7);
  assert_status(serve("", "kill -KILL $$"), 137);
  assert_status(serve("", "trap 'exit 9' TERM; kill -TERM $PPID; while sleep 0.01; do :; done"), 9);
  Finished missing = RIFFLE("serve", "firestore", "--", "no such program");
  assert_status(missing, 2);
  assert_contains(missing.err, "cannot run 'no such program'");
  assert_contains(serve("--port 65536", "").err, "--port takes a number");
  Finished taken = serve(
      "", text_of("'%s' serve firestore --port ${FIRESTORE_EMULATOR_HOST#*:}", built("riffle")));
  assert_status(taken, 2);
  assert_contains(taken.err, "cannot listen on port");
}

static void the_command_gets_the_safe_settings(void **state) {
  g_setenv("GOOGLE_APPLICATION_CREDENTIALS", "key.json", TRUE);
  g_setenv("GCLOUD_PROJECT", "production", TRUE);
  g_setenv("KEPT", "kept", TRUE);
  Finished shown = serve("", "echo \"$KEPT,$GOOGLE_APPLICATION_CREDENTIALS,$GCLOUD_PROJECT,$(ls -A "
                             "\"$HOME\"),$__FIREBASE_DEFAULTS__\"");
  assert_contains(shown.out, "kept,,demo-riffle,,{\"emulatorHosts\":{\"firestore\":\"127.0.0.1:");
  assert_false(g_file_test(serve("", "touch ~/left; printf %s ~").out, G_FILE_TEST_EXISTS));
}

static void it_listens_on_loopback_alone(void **state) {
  Finished table =
      serve("", "port=$(printf %04X ${FIRESTORE_EMULATOR_HOST#*:}); "
                "awk -v port=$port '$4 == \"0A\" && $2 ~ port \"$\" { print $2 }' /proc/net/tcp*");
  assert_true(g_regex_match_simple("^0100007F:\\w+\n(0{24}01000000:\\w+\n)?$", table.out, 0, 0));
}

static void rules_sent_as_text_are_covered_under_their_file(void **state) {
  const char *path = scratch_file("my app.rules", RULES);
  g_autoptr(json_t) body = json_pack("{s{s[{ss}]}}", "rules", "files", "content", RULES);
  json_dump_file(body, scratch_path("body.json"), 0);
  const char *script = CURL
      "-X PUT -d @body.json $FIRESTORE_EMULATOR_HOST/emulator/v1/projects/p:securityRules; " CURL
          DOCUMENTS "/c/b\"; " CURL
      "$FIRESTORE_EMULATOR_HOST/emulator/v1/projects/p:ruleCoverage.html";
  Finished covered = serve("--lcov rules.info --explain", script);
  assert_contains(covered.out, "my app.rules:2: allow get");
  assert_contains(covered.out, "<pre class=\"code\">");
  assert_contains(covered.err, "get /c/b: denied");
  assert_contains(content_of(scratch_path("rules.info")), "my app.rules\n");
  assert_contains(content_of(scratch_path("rules.info")), "DA:2,1\nDA:3,0\n");
  remove(path);
  assert_contains(serve("--lcov rules.info", script).err, "coverage leaves them out");
}

static void a_project_that_loads_no_rules_has_the_standing_ones(void **state) {
  scratch_file("standing.txt", RULES);
  assert_contains(serve("--rules standing.txt", CURL DOCUMENTS "/c/b\"").out, "PERMISSION_DENIED");
  scratch_file("firebase.json", "{\"firestore\": {\"rules\": \"standing.txt\"}}");
  assert_contains(serve("", CURL DOCUMENTS "/c/b\"").out, "PERMISSION_DENIED");
  Finished clash = serve("--lcov standing.txt", "echo ran");
  assert_status(clash, 2);
  assert_string_equal(clash.out, "");
  scratch_file("standing.txt", "service {");
  assert_contains(serve("", "").err, "standing.txt:1:9: error");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(it_exits_as_its_command_does),
      cmocka_unit_test(the_command_gets_the_safe_settings),
      cmocka_unit_test(it_listens_on_loopback_alone),
      cmocka_unit_test(rules_sent_as_text_are_covered_under_their_file),
      cmocka_unit_test(a_project_that_loads_no_rules_has_the_standing_ones),

  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
