/* Each scenario in the manual runs. It passes, unless its first line is a comment with "fails". */
#include "sim/base/file.h"
#include "sim/tests/support_command.h"

static int run_examples(const char *page) {
  g_auto(GStrv) blocks = g_strsplit(content_of(page), "```lua\n", -1);
  int count = 0;
  for (size_t i = 1; blocks[i]; i++) {
    *strstr(blocks[i], "```") = '\0';
    if (!strstr(blocks[i], "riffle.scenario")) continue;
    int expected = g_regex_match_simple("^--.*fails", blocks[i], 0, 0);
    Finished finished = RIFFLE("run", scratch_file("example.lua", blocks[i]));
    if (finished.status != expected)
      fail_msg("%s, block %zu: exit %d\n%s%s", page, i, finished.status, finished.out,
               finished.err);
    count++;
  }
  return count;
}

static void check_links(const char *page) {
  g_autoptr(GRegex) link = g_regex_new("\\]\\(([^):#]+)(#[^)]*)?\\)", 0, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  g_autofree char *folder = g_path_get_dirname(page);
  for (g_regex_match(link, content_of(page), 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL)) {
    g_autofree char *target = g_match_info_fetch(match, 1);
    if (!g_file_test(text_of("%s/%s", folder, target), G_FILE_TEST_EXISTS))
      fail_msg("%s links to %s, which is not there", page, target);
  }
}

static void the_examples_run_and_the_links_lead_somewhere(void **state) {
  g_autoptr(GPtrArray) pages = g_ptr_array_new_with_free_func(g_free);
  assert_true(file_find("docs", ".md", pages, NULL));
  g_ptr_array_add(pages, g_strdup("README.md"));
  int examples = 0;
  for (guint i = 0; i < pages->len; i++) {
    examples += run_examples(pages->pdata[i]);
    check_links(pages->pdata[i]);
  }
  assert_true(examples > 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_examples_run_and_the_links_lead_somewhere)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
