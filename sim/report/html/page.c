#include "sim/report/html/page.h"

#include "riffle.h"
#include "sim/base/embed.h"
#include "sim/report/markup.h"

#include <string.h>

EMBED_FILE(PAGE_STYLE, "sim/report/html/page.css");
EMBED_FILE(PAGE_SCRIPT, "sim/report/html/page.js");

enum { SHA256_BYTES = 32 };

Page *page_new(void) {
  Page *page = g_new(Page, 1);
  *page = (Page){g_string_new(NULL), g_string_new(NULL), g_string_new(NULL)};
  return page;
}

void page_free(Page *page) {
  g_string_free(page->headline, TRUE);
  g_string_free(page->problems, TRUE);
  g_string_free(page->body, TRUE);
  g_free(page);
}

void page_add_problem(Page *page, const Problem *problem) {
  g_autofree char *text = problem_to_new_text(problem);
  markup_append(page->problems, "<pre class=\"note error\">%s</pre>\n", text);
}

void page_append_badge(GString *out, Status status, const char *label) {
  markup_append(out, "<span class=\"badge %s\">%s</span>", STATUS_NAMES[status],
                label ? label : STATUS_NAMES[status]);
}

void page_append_assumptions(GString *out, const char *heading, const GPtrArray *sentences) {
  if (sentences->len == 0) return;
  markup_append(out, "<section id=\"assumptions\"><h2>%s</h2>\n<ol>\n", heading);
  for (guint i = 0; i < sentences->len; i++)
    markup_append(out, "<li>%s</li>\n", (const char *)sentences->pdata[i]);
  g_string_append(out, "</ol></section>\n");
}

static char *hash_new(const char *text) {
  g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
  g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text));
  guint8 digest[SHA256_BYTES];
  gsize length = sizeof digest;
  g_checksum_get_digest(checksum, digest, &length);
  return g_base64_encode(digest, length);
}

/* The policy lets the page load nothing, and run nothing but its own script. */
static void append_head(GString *out, const char *title, const char *headline) {
  g_autofree char *style = hash_new(PAGE_STYLE);
  g_autofree char *script = hash_new(PAGE_SCRIPT);
  markup_append(out,
                "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n"
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                "style-src 'sha256-%s'; script-src 'sha256-%s'\"/>\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n"
                "<title>%s: %s</title>\n",
                style, script, title, headline);
  g_string_append_printf(out, "<style>%s</style>\n</head>\n", PAGE_STYLE);
}

void page_append(GString *out, const char *title, const Page *page, Status status) {
  const char *headline = page->headline->len ? page->headline->str : "Nothing was checked";
  append_head(out, title, headline);
  markup_append(out, "<body>\n<header><p class=\"faint\">%s</p>\n<h1>", title);
  page_append_badge(out, status, NULL);
  markup_append(out, " %s</h1></header>\n<main>\n", headline);
  g_string_append(out, page->problems->str);
  g_string_append(out, page->body->str);
  g_string_append_printf(out,
                         "</main>\n<footer class=\"faint\">riffle " RIFFLE_VERSION "</footer>\n"
                         "<script>%s</script>\n</body>\n</html>\n",
                         PAGE_SCRIPT);
}

bool page_recognises(const char *text) {
  return g_regex_match_simple("^<!DOCTYPE html>\n(<.*\n){3}<meta http-equiv=\"Content-Security.*\n"
                              "<meta .*\n<title>riffle [a-z ]+: ",
                              text, G_REGEX_RAW, 0);
}
