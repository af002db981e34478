/*
 * A request of which only the method and the form of the path are known, as the rules see it.
 *
 * A recursive wildcard matches paths of any length. Past the longest match of either file, length
 * no longer decides which matches apply, so one form with a gap in it stands for all longer paths.
 */
#ifndef RULES_DIFF_ENCODE_REQUEST_H
#define RULES_DIFF_ENCODE_REQUEST_H

#include "rules/diff/encode/symbol.h"

typedef enum View {
  VIEW_DOCUMENT, /* one document; for a list, the one that a filter on `__name__` names */
  VIEW_QUERY,    /* a collection: the last segment is open */
  VIEW_GROUP     /* a collection group: so is the third from last, which has any depth */
} View;

typedef struct Route {
  View view;
  const Symbol **segments; /* from `databases` on; NULL where open */
  size_t length;
  size_t gap; /* any number of segments may be missing before this one; 0 if none are */
  /* Matches that name the top collection are taken not to apply. */
  bool elsewhere;
  bool verifies;    /* it is a get that a commit makes */
  bool alone;       /* it is a write with no batch around it */
  const char *role; /* as given to route_fill */
} Route;

/* The segment of `match` that would stand at `index` of a route of that length, or NULL. */
const Segment *route_segment_at(const Match *match, size_t length, size_t index);

/*
 * Gives `route` the literal segments of `match`, and `collection` at the top unless that is NULL.
 * Routes of one `role` share the rest.
 */
void route_fill(Encoder *encoder, Route *route, const Match *match, const char *collection,
                const char *role);

/* Whether the match applies. If it may, its wildcards are set. */
Term route_match(Encoder *encoder, const Route *route, const Match *match, int version,
                 const Symbol **wildcards);

typedef struct Caller {
  Term signed_in;
  const Symbol *uid, *token, *time;
} Caller;

typedef struct SymbolicQuery {
  const Symbol *fields; /* a map of those that are filtered */
  const Symbol *name;   /* the constraint on `__name__`; an error if there is none */
  const Symbol *limit, *offset, *order, *selection;
  Term group;
} SymbolicQuery;

typedef struct Request {
  Method method;
  Route route;
  Caller caller;
  Term path; /* of the document, in VIEW_DOCUMENT */
  SymbolicQuery query;
  const Symbol *request, *resource;
  Term possible; /* the document is there, or not, as the method has it */
} Request;

/* All the requests of an encoder have one caller and one time, as in a batch. */
Request request_of(Encoder *encoder, Route route, Method method);

/* Whether the term is the same for all the writes of the request's batch, or all the alternatives
 * of its query. */
bool request_shares(Encoder *encoder, const Request *request, Term term);

/* `request.writeFields`, or else `request.transforms`, of the write to `path`: null or a list. */
const Symbol *request_mask(Encoder *encoder, Term path, bool transforms);

/* Whether the batch, or the single write, writes the document at `path`. */
Term request_writes(Encoder *encoder, const Request *request, Term path);

#endif
