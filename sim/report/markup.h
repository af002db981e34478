/* XML and HTML in which users' text stays text. */
#ifndef SIM_REPORT_MARKUP_H
#define SIM_REPORT_MARKUP_H

#include <glib.h>

/*
 * Appends the format as it stands, with each %s made printable and escaped, so that it is safe in
 * an element or a quoted attribute. The only other conversions are %d and %zu.
 */
void markup_append(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
