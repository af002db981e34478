/* Programs as actors on Firestore's wire, with curl for a client. test-sdks runs Google's. */
#include "sim/tests/support_command.h"

#define PRELUDE                                                                                    \
  "url=\"$FIRESTORE_EMULATOR_HOST/v1/projects/p/databases/(default)/documents\"\n"                 \
  "call() { curl -s -H 'Authorization: Bearer owner' \"$@\"; }\n"

/* Adds one to a field that has a single digit, under the precondition in $1. */
#define ADD_ONE                                                                                    \
  "jar=$(call \"$url/jars/a\"); n=${jar#*Value\\\":\\\"}; time=${jar##*Time\\\":\\\"}\n"           \
  "call -X PATCH -o /dev/null -w '%{http_code}' \"$url/jars/a?${1:+$1=${time%\\\"*}}\" \\\n"       \
  "  -d \"{\\\"fields\\\": {\\\"n\\\": {\\\"integerValue\\\": $((${n%%\\\"*} + 1))}}}\"\n"

static Finished race(const char *script, const char *argument) {
  return RIFFLE("race", "--documents", scratch_file("jars.json", "{\"jars/a\": {\"n\": 0}}"), "--",
                "sh", scratch_file("program.sh", text_of("%s%s", PRELUDE, script)), argument);
}

static void a_race_finds_the_lost_update(void **state) {
  Finished lost = race(ADD_ONE, "");
  assert_status(lost, 1);
  assert_contains(lost.out, "-> {\"jars/a\": {n: 0}}");
}

static void a_precondition_fails_the_second_writer(void **state) {
  Finished retried = race("add() {\n" ADD_ONE "}\nuntil [ $(add $1) = 200 ]; do :; done\n",
                          "currentDocument.updateTime");
  assert_status(retried, 0);
}

static void what_riffle_lacks_is_exit_2(void **state) {
  Finished lacking = race("call -d {} \"$url:partitionQuery\"; call \"$url/jars/a\"", "");
  assert_status(lacking, 2);
  assert_contains(lacking.err, ":partitionQuery");
  Finished two =
      race("call \"$url/jars/a\"; call \"${url%p/*}q/databases/(default)/documents/jars/a\"", "");
  assert_status(two, 2);
  assert_contains(two.err, "a scenario has one database");
  Finished unruled = race("curl -s \"$url/jars/a\"", "");
  assert_status(unruled, 2);
  assert_contains(unruled.err, "`rules`");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_race_finds_the_lost_update),
                                     cmocka_unit_test(a_precondition_fails_the_second_writer),
                                     cmocka_unit_test(what_riffle_lacks_is_exit_2)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
