#include "reference/api/tokens.h"
#include "support_service.h"

#define SUBJECT "'sub': 'bob', 'exp': 1001"
#define GOOD_ID "{" ID_CLAIMS "," SUBJECT "}"
#define GOOD_APP "{" APP_CLAIMS "," SUBJECT "}"

/* The subject, or the reason for the refusal, at second 1000. */
static const char *verdict_on(BearerKind kind, const char *token) {
  static Keys *keys[2];
  Problem problem = {0};
  if (!keys[TOKEN_ID]) {
    keys[TOKEN_ID] = keys_from_certificates_new(certificates_path(), &problem);
    keys[TOKEN_APP_CHECK] = keys_from_jwks_new(jwks_path(), &problem);
  }
  assert_null(problem.message);
  riffle_pool *pool = riffle_pool_new();
  TokenVerdict verdict =
      token_verify(&(Verifier){kind, "p", keys[kind]}, token, 1000 * RIFFLE_SECOND, pool);
  const char *text = text_of("%s", verdict.subject ? verdict.subject : verdict.reason);
  assert_true(verdict.expired == g_str_has_suffix(text, "expired"));
  riffle_pool_free(pool);
  return text;
}

static void judges_headers_and_claims(void **state) {
  const struct {
    BearerKind kind;
    const char *header, *claims, *verdict;
  } cases[] = {
      {TOKEN_ID, RS256, GOOD_ID, "bob"},
      {TOKEN_ID, RS256, "{" ID_CLAIMS "," SUBJECT ", 'nbf': 1000}", "bob"},
      {TOKEN_ID, RS256, "{" ID_CLAIMS "," SUBJECT ", 'nbf': 1001}", "not valid yet"},
      {TOKEN_ID, RS256, "{" ID_CLAIMS "," SUBJECT ", 'iat': 1005, 'auth_time': 1005}", "bob"},
      {TOKEN_ID, RS256, "{" ID_CLAIMS "," SUBJECT ", 'iat': 1006}", "in the future"},
      {TOKEN_ID, RS256, "{" ID_CLAIMS "," SUBJECT ", 'auth_time': 1006}", "in the future"},
      {TOKEN_APP_CHECK, RS256, "{" APP_CLAIMS "," SUBJECT ", 'iat': 1006}", "in the future"},
      {TOKEN_ID, RS256, "{" ID_CLAIMS ", 'sub': 'bob', 'exp': 1000}", "has expired"},
      {TOKEN_ID, RS256, "{" ID_CLAIMS ", 'sub': 'bob'}", "no expiry"},
      {TOKEN_ID, RS256, "{" ID_CLAIMS ", 'sub': '', 'exp': 1001}", "no subject"},
      {TOKEN_ID, RS256, text_of("{" ID_CLAIMS ", 'sub': '%128s', 'exp': 1001}", "bob"), "bob"},
      {TOKEN_ID, RS256, text_of("{" ID_CLAIMS ", 'sub': '%129s', 'exp': 1001}", ""), "too long"},
      {TOKEN_ID, RS256, "{'aud': 'q'," SUBJECT "}", "wrong audience"},
      {TOKEN_ID, RS256, "{'aud': 'p', 'iss': 'https://securetoken.google.com/pp'," SUBJECT "}",
       "wrong issuer"},
      {TOKEN_ID, RS256, GOOD_APP, "wrong audience"},
      {TOKEN_ID, "{'alg': 'none', 'kid': 'k'}", GOOD_ID, "not signed with RS256"},
      {TOKEN_ID, "{'alg': 'HS256', 'kid': 'k'}", GOOD_ID, "not signed with RS256"},
      {TOKEN_ID, "{'alg': 'RS256'}", GOOD_ID, "names no key"},
      {TOKEN_ID, "{'alg': 'RS256', 'kid': 'other'}", GOOD_ID, "not signed by a known key"},
      {TOKEN_ID, "{", GOOD_ID, "not a JWT"},
      {TOKEN_ID, RS256, "{" ID_CLAIMS "," SUBJECT ", 'sub': 'eve'}", "not a JWT"},
      {TOKEN_APP_CHECK, RS256, GOOD_APP, "bob"},
      {TOKEN_APP_CHECK, "{'alg': 'RS256'}", GOOD_APP, "bob"},
      {TOKEN_APP_CHECK, RS256, GOOD_ID, "wrong audience"},
      {TOKEN_APP_CHECK, RS256, "{'aud': [1, 'projects/q']," SUBJECT "}", "wrong audience"},
      {TOKEN_APP_CHECK, RS256, "{'aud': ['projects/p', 'x']," SUBJECT "}", "wrong issuer"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    const char *token = signed_token(cases[i].header, cases[i].claims);
    assert_contains(verdict_on(cases[i].kind, token), cases[i].verdict);
  }
}

static void refuses_what_was_not_signed_as_it_stands(void **state) {
  const char *good = signed_token(RS256, GOOD_ID);
  const char *other = signed_token(RS256, "{" ID_CLAIMS ", 'sub': 'eve', 'exp': 1001}");
  const char *unsigned_text = text_of("%.*s", (int)(strrchr(good, '.') - good), good);
  const char *cases[][2] = {
      {NULL, "missing"},
      {"", "not a JWT"},
      {"..", "not a JWT"},
      {unsigned_text, "not a JWT"},
      {text_of("%s!", good), "not a JWT"},
      {text_of("%s.", unsigned_text), "not signed by a known key"},
      {text_of("%s%s", unsigned_text, strrchr(other, '.')), "not signed by a known key"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
    assert_contains(verdict_on(TOKEN_ID, cases[i][0]), cases[i][1]);
}

static void names_what_is_wrong_with_a_key_file(void **state) {
  static const struct {
    Keys *(*load)(const char *, Problem *);
    const char *content, *message;
  } CASES[] = {
      {keys_from_certificates_new, "{\n,", "keys.json:2:1: error: "},
      {keys_from_certificates_new, "{}", "keys.json: error: the file holds no key"},
      {keys_from_certificates_new, "{\"a\": 1}", "key 'a' is not an RSA key"},
      {keys_from_certificates_new, "{\"a\": \"text\"}", "key 'a' is not an RSA key"},
      {keys_from_jwks_new, "{\"keys\": [{\"kid\": \"a\"}]}", "key 1: Object item not found: n"},
      {keys_from_jwks_new, "{\"keys\": [{\"kid\": \"a\", \"n\": \"AQAB\", \"e\": \"AQAB\"}]}",
       "at least 2048 bits"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    g_auto(Problem) problem = {0};
    assert_null(
        CASES[i].load(scratch_file(text_of("%zu/keys.json", i), CASES[i].content), &problem));
    g_autofree char *text = problem_to_new_text(&problem);
    assert_contains(text, CASES[i].message);
  }
}

static void reads_a_key_file_saved_on_windows(void **state) {
  const char *content = text_of("\xEF\xBB\xBF%s\r\n", content_of(jwks_path()));
  g_autoptr(GHashTable) keys =
      keys_from_jwks_new(scratch_file("clés 1.json", content), &(Problem){0});
  assert_true(g_hash_table_contains(keys, "k"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(judges_headers_and_claims),
      cmocka_unit_test(refuses_what_was_not_signed_as_it_stands),
      cmocka_unit_test(names_what_is_wrong_with_a_key_file),
      cmocka_unit_test(reads_a_key_file_saved_on_windows),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
