/*
 * Who asks. A token's standard claims have the types that Firebase Authentication gives them, and
 * a stranger is mentioned by nothing that is stored.
 *
 * A value *mentions* the caller if their uid, email address or phone number is in it, at any depth,
 * or if it is computed from one that does. The facts here pass that up from each part to its whole.
 */
#ifndef RULES_DIFF_ENCODE_CALLERS_H
#define RULES_DIFF_ENCODE_CALLERS_H

#include "rules/diff/demand.h"
#include "rules/diff/encode/request.h"

/* The types that a standard claim has, or none for a custom claim. */
Types caller_claim_types(const char *name);

/* Whether a stranger can have this address verified: it is at a domain that admits anyone. */
bool caller_can_verify(const char *email);

/*
 * States the demand for all that has been encoded so far, and prefers a realistic token. With
 * `apart`, the path and the document of that request must not mention the caller either.
 */
void callers_restrict(Encoder *encoder, const Request *request, Demand demand,
                      const Request *apart);

#endif
