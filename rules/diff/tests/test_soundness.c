/* A slice of `make soundness-diff`, and the proof of the Lantern rules put to the test. */
#include "rules/diff/tests/support_mutation.h"
#include "sim/tests/support_command.h"

static void assert_sound(Corpus corpus, guint32 count) {
  g_autoptr(GString) log = g_string_new(NULL);
  Tally tally = mutation_run(corpus, 1, count, log);
  if (tally.contradictions || (corpus == CORPUS_APPLICATIONS && tally.unknown))
    fail_msg("%s", log->str);
  assert_true(tally.proofs > 0 && tally.differences > 0);
  assert_true(corpus != CORPUS_APPLICATIONS || tally.audited > 0);
}

static void no_request_contradicts_a_proof(G_GNUC_UNUSED void **state) {
  assert_sound(CORPUS_APPLICATIONS, 10);
  assert_sound(CORPUS_GRAMMAR, 4);
  assert_sound(CORPUS_HIDDEN, 2);
}

/* The proof of the Lantern rules, with one edit to after.rules. */
static Finished prove_with(const char *from, const char *to) {
  g_autoptr(GString) after = g_string_new(content_of("rules/lantern/after.rules"));
  assert_int_equal(g_string_replace(after, from, to, 1), 1);
  scratch_file("before.rules", content_of("rules/lantern/before.rules"));
  scratch_file("hardened.rules", content_of("rules/lantern/hardened.rules"));
  scratch_file("after.rules", after->str);
  return RUN("sh", "rules/diff/tests/prove_lantern.sh", built("riffle"), scratch_path(""));
}

static void restoring_connection_creation_fails_the_proof(G_GNUC_UNUSED void **state) {
  Finished proof =
      prove_with("match /connections/{connectionId} {",
                 "match /connections/{connectionId} {\n"
                 "allow create: if request.auth.uid == request.resource.data.user2Id;");
  assert_status(proof, 1);
  assert_contains(proof.out, "Newly allowed: create /connections/{connectionId}");
}

static void widening_the_wave_allowlist_fails_the_proof(G_GNUC_UNUSED void **state) {
  Finished proof = prove_with("hasOnly(['status'])", "hasOnly(['status', 'respondedAt'])");
  assert_status(proof, 1);
  assert_contains(proof.out, "Newly allowed: update /waves/{waveId}");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(no_request_contradicts_a_proof),
      cmocka_unit_test(restoring_connection_creation_fails_the_proof),
      cmocka_unit_test(widening_the_wave_allowlist_fails_the_proof)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
