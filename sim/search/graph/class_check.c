#include "sim/search/graph/class_check.h"

#include <string.h>

#include "sim/base/pool.h"
#include "sim/base/word_set.h"
#include "sim/stores/store.h"

typedef struct LoggedEdge {
  uint32_t source, route, target;
} LoggedEdge;

/* An EdgeRoute as it is interned. The answers come first, and then the origins. */
typedef struct StoredRoute {
  uint8_t mover, twins;
  uint16_t slots;
  uint32_t answer_count;
  const riffle_answer *answers[];
} StoredRoute;

struct ClassCheck {
  Trie *trie;
  riffle_pool *route_pool, *set_pool;
  GPtrArray *routes; /* by blob id */
  GPtrArray *sets; /* by blob id: rising ids of trie nodes that make one call. 0 is the empty set */
  GArray *edges;
  WordSet unions;   /* [set, set] to set */
  WordSet advances; /* [set, answer] to set */
  GArray *scratch;  /* of uint32_t */
  bool differs;
};

ClassCheck *class_check_new(Trie *trie) {
  ClassCheck *check = g_new(ClassCheck, 1);
  *check = (ClassCheck){.trie = trie,
                        .route_pool = riffle_pool_new(),
                        .set_pool = riffle_pool_new(),
                        .routes = g_ptr_array_new(),
                        .sets = g_ptr_array_new(),
                        .edges = g_array_new(FALSE, FALSE, sizeof(LoggedEdge)),
                        .unions = word_set_make(1),
                        .advances = word_set_make(1),
                        .scratch = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
  return check;
}

void class_check_free(ClassCheck *check) {
  if (!check) return;
  riffle_pool_free(check->route_pool);
  riffle_pool_free(check->set_pool);
  g_ptr_array_unref(check->routes);
  g_ptr_array_unref(check->sets);
  g_array_unref(check->edges);
  word_set_clear(&check->unions);
  word_set_clear(&check->advances);
  g_array_unref(check->scratch);
  g_free(check);
}

/* Interns the scratch array, and lists it under its id. */
static uint32_t keep_scratch(const ClassCheck *check, riffle_pool *pool, GPtrArray *by_id) {
  const void *blob = pool_blob(pool, check->scratch->data, check->scratch->len * sizeof(uint32_t));
  const uint32_t id = blob_id(blob);
  if (id >= by_id->len) g_ptr_array_set_size(by_id, (gint)id + 1);
  by_id->pdata[id] = (void *)blob;
  return id;
}

uint32_t class_check_route(ClassCheck *check, const EdgeRoute *route) {
  const size_t answers = route->answer_count * sizeof(void *);
  const size_t size = sizeof(StoredRoute) + answers + route->slots * sizeof(uint32_t);
  StoredRoute *stored =
      (void *)g_array_set_size(check->scratch, (guint)(size / sizeof(uint32_t)))->data;
  *stored = (StoredRoute){(uint8_t)route->mover, (uint8_t)route->twins, (uint16_t)route->slots,
                          (uint32_t)route->answer_count};
  if (answers) memcpy(stored->answers, route->answers, answers);
  memcpy(stored->answers + route->answer_count, route->origins, route->slots * sizeof(uint32_t));
  return keep_scratch(check, check->route_pool, check->routes);
}

void class_check_add_edge(ClassCheck *check, uint32_t source, uint32_t route, uint32_t target) {
  g_array_append_val(check->edges, ((LoggedEdge){source, route, target}));
}

/* Sets of histories ------------------------------------------------------------------------- */

static int order_ids(const void *a, const void *b) {
  return (*(const uint32_t *)a > *(const uint32_t *)b) -
         (*(const uint32_t *)a < *(const uint32_t *)b);
}

static uint32_t scratch_as_set(ClassCheck *check) {
  GArray *scratch = check->scratch;
  if (scratch->len == 0) return 0;
  g_array_sort(scratch, order_ids);
  uint32_t *ids = (uint32_t *)scratch->data;
  guint kept = 1;
  for (guint i = 1; i < scratch->len; i++) {
    if (ids[i] != ids[kept - 1]) ids[kept++] = ids[i];
  }
  g_array_set_size(scratch, kept);
  return keep_scratch(check, check->set_pool, check->sets);
}

static void append_set(ClassCheck *check, uint32_t set) {
  const void *ids = check->sets->pdata[set];
  g_array_append_vals(check->scratch, ids, (guint)(blob_size(ids) / sizeof(uint32_t)));
}

static uint32_t union_of(ClassCheck *check, uint32_t a, uint32_t b) {
  if (a == b || !a || !b) return MAX(a, b);
  const uint32_t key[] = {MIN(a, b), MAX(a, b)};
  const uint32_t hash = word_set_hash(key, 2);
  const uint32_t record = word_set_find(&check->unions, key, 2, hash);
  if (record) return *word_set_payload(&check->unions, record);
  g_array_set_size(check->scratch, 0);
  append_set(check, a);
  append_set(check, b);
  const uint32_t set = scratch_as_set(check);
  return *word_set_payload(&check->unions, word_set_add(&check->unions, key, 2, hash)) = set;
}

/* Where the histories part ways, it is not known which the search took, so none goes on. */
static uint32_t advance(ClassCheck *check, uint32_t set, const riffle_answer *answer) {
  if (!set) return 0;
  const uint32_t key[] = {set, blob_id(answer)};
  const uint32_t hash = word_set_hash(key, 2);
  const uint32_t record = word_set_find(&check->advances, key, 2, hash);
  if (record) return *word_set_payload(&check->advances, record);
  const uint32_t *ids = check->sets->pdata[set];
  const TrieNode *first = NULL;
  bool alike = true;
  g_array_set_size(check->scratch, 0);
  for (size_t i = 0; i < blob_size(ids) / sizeof *ids; i++) {
    const TrieNode *child = trie_child(check->trie, trie_nodes(check->trie)->pdata[ids[i]], answer);
    if (!first) first = child;
    alike = alike && child && turn_equals(&child->turn, &first->turn);
    if (child) g_array_append_val(check->scratch, child->id);
  }
  check->differs |= !alike;
  const uint32_t children = alike ? scratch_as_set(check) : 0;
  return *word_set_payload(&check->advances, word_set_add(&check->advances, key, 2, hash)) =
             children;
}

/* Carries the histories of the source over to the target. Returns whether that gained any. */
static bool follow(ClassCheck *check, const LoggedEdge *edge, uint32_t *histories) {
  const StoredRoute *route = check->routes->pdata[edge->route];
  const uint32_t *origins = (const uint32_t *)(route->answers + route->answer_count);
  const uint32_t *source = histories + edge->source;
  uint32_t twins = 0;
  for (size_t i = 0; i < route->twins; i++)
    twins = union_of(check, twins, source[route->mover + i]);
  uint32_t mover = twins;
  for (size_t i = 0; i < route->answer_count; i++) mover = advance(check, mover, route->answers[i]);
  bool gained = false;
  for (size_t slot = 0; slot < route->slots; slot++) {
    const uint32_t origin = origins[slot];
    uint32_t arriving = 0;
    if (origin & ORIGIN_NODE) {
      g_array_index(g_array_set_size(check->scratch, 1), uint32_t, 0) = origin & ~ORIGIN_NODE;
      arriving = scratch_as_set(check);
    } else if (origin >= route->mover && origin < (uint32_t)route->mover + route->twins) {
      arriving = origin == route->mover ? mover : twins;
    } else {
      arriving = source[origin];
    }
    uint32_t *target = histories + edge->target + slot;
    const uint32_t united = union_of(check, *target, arriving);
    gained |= united != *target;
    *target = united;
  }
  return gained;
}

bool class_check_run(ClassCheck *check, size_t largest_name) {
  g_autofree uint32_t *histories = g_new0(uint32_t, largest_name + STORE_MAX_SESSIONS);
  g_autofree bool *left = g_new0(bool, largest_name + 1);
  /* Backwards, each edge comes after all that lead to it, unless it is on a cycle. */
  for (bool again = true; again && !check->differs;) {
    again = false;
    memset(left, false, largest_name + 1);
    for (guint i = check->edges->len; i-- > 0;) {
      const LoggedEdge *edge = &g_array_index(check->edges, LoggedEdge, i);
      left[edge->source] = true;
      again |= follow(check, edge, histories) && left[edge->target];
    }
  }
  return !check->differs;
}
