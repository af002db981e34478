/* POST /lanterns/wave/:waveId/accept: the route, its two tokens and its rate bucket. */
#ifndef REFERENCE_API_SERVICE_H
#define REFERENCE_API_SERVICE_H

#include "document_file.h"
#include "http.h"
#include "rate_bucket.h"
#include "tokens.h"

typedef struct Service {
  DocumentFile *documents;
  Verifier app_check;
  Verifier identity;
  RateBucket *light;
} Service;

/* `context` is a Service. */
HttpReply service_handle(void *context, const HttpRequest *request);

#endif
