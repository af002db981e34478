/* Values as people read them in reports: {balance: 100, tags: ["a"]}. */
#ifndef SIM_BASE_VALUE_TEXT_H
#define SIM_BASE_VALUE_TEXT_H

#include "riffle.h"

#include <glib.h>

/* Appends valid UTF-8 with no control characters. An absent value reads "nil". */
void value_append_text(GString *text, const riffle_value *value);

/* The same, cut after about that many bytes. The part that is left out takes no time. */
void value_append_cut_text(GString *text, const riffle_value *value, size_t bytes);

/* The shortest decimal text that reads back as the same finite double, with a point or exponent. */
void float_append_text(GString *text, double number);

#endif
