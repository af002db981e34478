/*
 * The limits on values that come with a request, such as the range of an int, and the preferences
 * that make those values plain. Few models break any, so each is stated only once one does.
 */
#ifndef RULES_DIFF_ENCODE_INPUTS_H
#define RULES_DIFF_ENCODE_INPUTS_H

#include "rules/diff/encode/request.h"

void inputs_refine(Encoder *encoder, const Request *request);

/* Steers an update towards giving some field a new value. */
void inputs_prefer_a_change(Encoder *encoder, const Request *request);

#endif
