/*
 * Follows the manual as a reader would. Each fenced block of a page is one of these, or is left
 * alone:
 *
 *   a file      its first line is a comment that holds only the file's name
 *   a `diff`    which changes the file that its first line names
 *   a `console` whose commands must print what it shows; "..." stands for any text, or any lines
 *   a scenario  with no file name, which must pass
 */
#include "sim/base/file.h"
#include "sim/tests/support_command.h"

#include <unistd.h>

/* These two share their files, and need Node. */
static const char *const FIRST_PAGES[] = {"README.md", "docs/tutorial.md", NULL};

/* The groups of each match, as GStrv. */
static GPtrArray *matches_new(const char *pattern, const char *text) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
  for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL))
    g_ptr_array_add(all, g_match_info_fetch_all(match));
  return all;
}

static const char *replaced(const char *text, const char *pattern, const char *replacement) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
  g_autofree char *result = g_regex_replace_literal(regex, text, -1, 0, replacement, 0, NULL);
  return text_of("%s", result);
}

static bool fits(const char *printed, const char *shown) {
  g_autofree char *literal = g_regex_escape_string(shown, -1);
  const char *pattern =
      replaced(replaced(literal, "^(\\\\\\.){3}\n", "(?:.*\n)*?"), "(\\\\\\.){3}", ".*");
  const char *without_progress = replaced(printed, "^.*: \\d+ states, \\d+ s, \\d+ MB\n", "");
  return g_regex_match_simple(text_of("\\A%s\\z", pattern), without_progress, 0, 0);
}

static int run_console(const char *page, const char *folder, const char *block) {
  g_autofree char *build = g_canonicalize_filename(built(""), NULL);
  g_autoptr(GPtrArray) commands = matches_new("^\\$ (.*)\n((?:(?!\\$ ).*\n)*)", block);
  for (guint i = 0; i < commands->len; i++) {
    GStrv parts = commands->pdata[i];
    const char *printed =
        RUN("env", "-C", scratch_path(folder), text_of("PATH=%s:%s", build, g_getenv("PATH")), "sh",
            "-c", text_of("exec 2>&1; %s", parts[1]))
            .out;
    if (!fits(printed, parts[2]))
      fail_msg("%s shows other output for `%s` than:\n%s", page, parts[1], printed);
  }
  return (int)commands->len;
}

static void apply_diff(const char *name, const char *lines) {
  g_autoptr(GString) text = g_string_new(content_of(scratch_path(name)));
  const char *old = replaced(lines, "^(\\+.*\n|[- ])", "");
  assert_int_equal(g_string_replace(text, old, replaced(lines, "^(-.*\n|[+ ])", ""), 0), 1);
  scratch_file(name, text->str);
}

/* Returns how many commands and scenarios it ran. */
static int follow(const char *page, const char *folder) {
  g_autoptr(GPtrArray) blocks = matches_new(
      "^```(\\w+)\n((?:(?:--|//|---) ([\\w/]+\\.\\w+)\n)?((?s).*?))^```$", content_of(page));
  int count = 0;
  for (guint i = 0; i < blocks->len; i++) {
    GStrv block = blocks->pdata[i];
    const char *name = *block[3] ? text_of("%s/%s", folder, block[3]) : NULL;
    if (g_str_equal(block[1], "console")) {
      count += run_console(page, folder, block[2]);
    } else if (g_str_equal(block[1], "diff")) {
      apply_diff(name, block[4]);
    } else if (name) {
      scratch_file(name, block[2]);
    } else if (g_str_equal(block[1], "lua") && strstr(block[2], "riffle.scenario")) {
      assert_status(RIFFLE("run", scratch_file("example.lua", block[2])), 0);
      count++;
    }
  }
  return count;
}

static GPtrArray *pages_new(void) {
  GPtrArray *pages = g_ptr_array_new_with_free_func(g_free);
  assert_true(file_find("docs", ".md", pages, NULL));
  g_ptr_array_add(pages, g_strdup("README.md"));
  return pages;
}

static void the_tutorial_prints_what_it_shows(void **state) {
  const char *modules = g_getenv("RIFFLE_TEST_NODE_MODULES");
  if (!modules) {
    skip();
    return;
  }
  scratch_file("tutorial/package.json", "{}");
  assert_int_equal(symlink(modules, scratch_path("tutorial/node_modules")), 0);
  for (const char *const *page = FIRST_PAGES; *page; page++)
    assert_true(follow(*page, "tutorial") > 0);
}

static void the_other_pages_print_what_they_show(void **state) {
  g_autoptr(GPtrArray) pages = pages_new();
  int count = 0;
  for (guint i = 0; i < pages->len; i++) {
    if (!g_strv_contains(FIRST_PAGES, pages->pdata[i]))
      count += follow(pages->pdata[i], pages->pdata[i]);
  }
  assert_true(count > 0);
}

static void other_output_does_not_fit(void **state) {
  assert_true(fits("a (1)\nb\nc\n", "a (...)\n...\n"));
  assert_false(fits("a (1)\nb\nc\n", "a (...)\nc\n"));
  assert_false(fits("a (1)\nb\n", "a (2)\n...\n"));
}

/* As GitHub makes them from headings. */
static bool has_anchor(const char *page, const char *anchor) {
  g_autoptr(GPtrArray) headings = matches_new("^#+ (.*)", content_of(page));
  for (guint i = 0; i < headings->len; i++) {
    const char *words = replaced(((GStrv)headings->pdata[i])[1], "[^\\w -]", "");
    if (g_ascii_strcasecmp(replaced(words, " ", "-"), anchor) == 0) return true;
  }
  return false;
}

static void every_link_leads_somewhere(void **state) {
  g_autoptr(GPtrArray) pages = pages_new();
  for (guint i = 0; i < pages->len; i++) {
    const char *page = pages->pdata[i];
    g_autofree char *folder = g_path_get_dirname(page);
    g_autoptr(GPtrArray) links = matches_new("\\]\\(([^):#]*)#?([^):]*)\\)", content_of(page));
    for (guint j = 0; j < links->len; j++) {
      GStrv link = links->pdata[j];
      const char *target = *link[1] ? text_of("%s/%s", folder, link[1]) : page;
      if (!g_file_test(target, G_FILE_TEST_EXISTS) || (*link[2] && !has_anchor(target, link[2])))
        fail_msg("%s links to %s#%s, which is not there", page, target, link[2]);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_tutorial_prints_what_it_shows),
                                     cmocka_unit_test(the_other_pages_print_what_they_show),
                                     cmocka_unit_test(other_output_does_not_fit),
                                     cmocka_unit_test(every_link_leads_somewhere)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
