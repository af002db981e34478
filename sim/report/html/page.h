/* One web page that needs no other file. It reads without its script, which only steps traces. */
#ifndef SIM_REPORT_HTML_PAGE_H
#define SIM_REPORT_HTML_PAGE_H

#include "sim/base/problem.h"

typedef struct Page {
  GString *headline; /* text */
  GString *problems; /* markup, as is the next */
  GString *body;
} Page;

Page *page_new(void);
void page_free(Page *page);

void page_add_problem(Page *page, const Problem *problem);

/* Appends the whole document. `status` is that of the command. */
void page_append(GString *out, const char *title, const Page *page, Status status);

/* Whether `text` begins as page_append begins it for one of riffle's commands. */
bool page_recognises(const char *text);

/* Parts that many pages have. A badge without a label names its status. */
void page_append_badge(GString *out, Status status, const char *label);
void page_append_assumptions(GString *out, const char *heading, const GPtrArray *sentences);

#endif
