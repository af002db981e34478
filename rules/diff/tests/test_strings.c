#include "rules/diff/strings/language.h"
#include "rules/diff/tests/support_diff.h"
#include "rules/syntax/pattern.h"
#include "rules/syntax/utf16.h"
#include "sim/base/pool.h"

#define PICK(random, choices) (choices)[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))]

static void decides_edits_about_strings(G_GNUC_UNUSED void **state) {
  assert_verdicts("strings");
}

static void append_pattern(GString *pattern, GRand *random, int depth) {
  static const char *const ATOMS[] = {"a",
                                      "K",
                                      "é",
                                      "😀",
                                      "\\n",
                                      " ",
                                      ".",
                                      "[^a]",
                                      "[a-l]",
                                      "\\w",
                                      "\\W",
                                      "\\s",
                                      "\\S",
                                      "\\b",
                                      "\\B",
                                      "^",
                                      "$",
                                      "\\A",
                                      "\\z",
                                      "\\Q.a\\E",
                                      "\\101",
                                      "}",
                                      "\\p{Lu}",
                                      "(?i)",
                                      "(?m)",
                                      "(?s)",
                                      "(?-i)",
                                      "[[:upper:]]",
                                      "[^[:punct:]\\]]",
                                      "|"};
  static const char *const GROUPS[] = {"(", "(?:", "(?i:", "(?ms:"};
  static const char *const REPEATS[] = {"", "", "", "", "*", "+", "?", "{2}", "{0,2}?"};
  for (int count = g_rand_int_range(random, 1, 4); count > 0; count--) {
    if (depth && g_rand_int_range(random, 0, 4) == 0) {
      append_pattern(g_string_append(pattern, PICK(random, GROUPS)), random, depth - 1);
      g_string_append_c(pattern, ')');
    } else {
      g_string_append(pattern, PICK(random, ATOMS));
    }
    g_string_append(pattern, PICK(random, REPEATS));
  }
}

static bool automaton_takes(const Automaton *automaton, const Automaton *word, int64_t length) {
  g_autoptr(Language) both = language_new((Requirement[]){{automaton, true}, {word, true}}, 2);
  return language_nearest_length(both, 0, 1) == length;
}

static void automata_agree_with_the_matcher(G_GNUC_UNUSED void **state) {
  static const char *const CHARACTERS[] = {"",  "",  "a",  "A",  "k", "\u212A",
                                           "É", "😀", "\n", "\v", " ", "."};
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  riffle_pool *pool = riffle_pool_new();
  int matches = 0;
  for (int i = 0; i < 300; i++) {
    g_autoptr(GString) text = g_string_new(NULL);
    append_pattern(text, random, 2);
    g_auto(Problem) problem = {0};
    g_autoptr(Pattern) pattern = pattern_compile(text->str, text->len, &problem);
    const Automaton *automaton = automaton_compile(pool_arena(pool), text->str, text->len);
    assert_int_equal(pattern != NULL, automaton != NULL);
    for (int j = 0; pattern && j < 12; j++) {
      g_autoptr(GString) word = g_string_new(NULL);
      for (int k = 0; k <= j % 3; k++) g_string_append(word, PICK(random, CHARACTERS));
      const char *quoted = text_of("\\Q%s", word->str);
      bool expected = pattern_match_whole(pattern, word->str, word->len) == PATTERN_MATCH;
      matches += expected;
      if (automaton_takes(automaton, automaton_compile(pool_arena(pool), quoted, strlen(quoted)),
                          (int64_t)utf16_count(word->str, word->len)) != expected)
        fail_msg("%s on '%s' should give %d", text->str, word->str, expected);
    }
  }
  riffle_pool_free(pool);
  assert_true(matches > 150);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(decides_edits_about_strings),
                                     cmocka_unit_test(automata_agree_with_the_matcher)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
