/* Steps through a trace in headless Chromium, with the page's own script and security policy. */
#include "sim/report/tests/support_report.h"

#include <unistd.h>

/* The report may run no other script, so this page works it from outside a frame. */
static const char USER[] =
    "<pre></pre><iframe src='report.html' width='1200' height='900'></iframe><script>\n"
    "onload = () => {\n"
    "  const page = frames[0].document, one = (selector) => page.querySelector(selector);\n"
    "  const key = (key) => page.body.dispatchEvent(new KeyboardEvent('keydown',\n"
    "                                                                 {key, bubbles: true}));\n"
    "  const look = (name) => document.querySelector('pre').append([name, one('output').value,\n"
    "    one('.data').innerText, one('figure:not([hidden]) .current')?.innerText,\n"
    "    page.querySelectorAll('.later').length].join(' / ').replace(/\\s+/g, ' '), '\\n');\n"
    "  look(frames[0].getComputedStyle(one('.board')).display);\n"
    "  one('[data-move=Home]').click(); look('start');\n"
    "  key('ArrowLeft'); look('left');\n"
    "  one('[data-move=ArrowRight]').click(); look('next');\n"
    "  key('ArrowRight'); look('right');\n"
    "  one('[data-step=\"8\"] .card').click(); look('click');\n"
    "  one('input').value = 1; one('input').dispatchEvent(new Event('input')); look('slide');\n"
    "};</script>";

static void the_data_and_the_source_follow_the_steps(void **state) {
  g_autofree char *chromium = g_find_program_in_path("chromium");
  if (!chromium) skip();
  assert_status(RIFFLE("run", REPORTS, scenario_file(CONTENDED)), 1);
  Finished browser =
      RUN("timeout", "120", chromium, "--headless", "--disable-gpu", "--disable-quic",
          "--no-first-run", "--disable-background-networking", "--disable-component-update",
          "--disable-sync", "--allow-file-access-from-files", "--dump-dom",
          text_of("--user-data-dir=%s", scratch_path("profile")),
          text_of("file://%s", scratch_file("user.html", USER)),
          geteuid() == 0 ? "--no-sandbox" : NULL);
  assert_status(browser, 0);
  assert_contains(browser.out,
                  "<pre>grid / after step 9 of 9 / c n n 1 2 / local function bump(db) "
                  "db:transaction(function(tx) / 0\n"
                  "start / at the start / c n n 0 / / 9\n"
                  "left / at the start / c n n 0 / / 9\n"
                  "next / after step 1 of 9 / c n a: read n 0 / local n = tx:get('c/n').n / 8\n"
                  "right / after step 2 of 9 / c n a: read n 0 / db:emit('read', n) / 7\n"
                  "click / after step 8 of 9 / c n b: read n 0 1 / db:emit('read', n) / 1\n"
                  "slide / after step 1 of 9 /");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_data_and_the_source_follow_the_steps)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
