#include "sim/search/graph/futures.h"

#include <string.h>

#include "sim/base/pool.h"
#include "sim/base/word_set.h"

/* Kept beside a blob that is a future. */
typedef struct Rivals {
  const uint64_t *sets[ANTICIPATION_COUNT];
  bool known[ANTICIPATION_COUNT];
} Rivals;

typedef struct NodeFuture {
  const uint64_t *future;        /* a blob of `sets`, or NULL until it is needed */
  const StepAccesses *latest[2]; /* that were noted, which saves most lookups */
  struct {
    const void *session;
    StepAccesses *step;
  } usual[2]; /* the latest first */
  bool relied_on;
} NodeFuture;

typedef struct NotedStep {
  uint32_t node;
  const StepAccesses *step;
} NotedStep;

typedef struct Link {
  uint32_t from, to;
} Link;

struct Futures {
  const GPtrArray *nodes;
  Conflicts *conflicts;
  GArray *by_node; /* of NodeFuture */
  WordSet noted;   /* [node, step] and [node, node], with a word to tell which */
  GArray *steps, *links;
  size_t taken_in; /* how many of `noted` the last update saw */
  riffle_pool *sets;
  size_t words; /* in each set */
  bool anticipated_all;
};

Futures *futures_new(const GPtrArray *nodes) {
  Futures *futures = g_new(Futures, 1);
  *futures = (Futures){.nodes = nodes,
                       .conflicts = conflicts_new(),
                       .by_node = g_array_new(FALSE, TRUE, sizeof(NodeFuture)),
                       .noted = word_set_make(0),
                       .steps = g_array_new(FALSE, FALSE, sizeof(NotedStep)),
                       .links = g_array_new(FALSE, FALSE, sizeof(Link)),
                       .sets = riffle_pool_new(),
                       .words = 1};
  return futures;
}

void futures_free(Futures *futures) {
  if (!futures) return;
  conflicts_free(futures->conflicts);
  g_array_unref(futures->by_node);
  word_set_clear(&futures->noted);
  g_array_unref(futures->steps);
  g_array_unref(futures->links);
  riffle_pool_free(futures->sets);
  g_free(futures);
}

Conflicts *futures_conflicts(const Futures *futures) {
  return futures->conflicts;
}

static NodeFuture *entry_of(Futures *futures, const TrieNode *node) {
  if (node->id >= futures->by_node->len) g_array_set_size(futures->by_node, futures->nodes->len);
  return &g_array_index(futures->by_node, NodeFuture, node->id);
}

/* Learning ---------------------------------------------------------------------------------- */

static bool is_news(Futures *futures, uint32_t node, uint32_t other, bool is_link) {
  const uint32_t key[] = {node, other, is_link};
  const uint32_t hash = word_set_hash(key, G_N_ELEMENTS(key));
  return !word_set_find(&futures->noted, key, G_N_ELEMENTS(key), hash) &&
         word_set_add(&futures->noted, key, G_N_ELEMENTS(key), hash);
}

void futures_note_step(Futures *futures, const TrieNode *node, StepAccesses *step) {
  NodeFuture *entry = entry_of(futures, node);
  if (entry->latest[0] == step || entry->latest[1] == step) return;
  entry->latest[1] = entry->latest[0];
  entry->latest[0] = step;
  if (!is_news(futures, node->id, step->id, false)) return;
  const Routine *routine = node->task.routine;
  conflicts_note_owner(step, routine->kind == TASK_ACTOR && routine->copies == 1 ? routine : NULL);
  g_array_append_val(futures->steps, ((NotedStep){node->id, step}));
}

void futures_note_usual_step(Futures *futures, const TrieNode *node, const void *session,
                             StepAccesses *step) {
  NodeFuture *entry = entry_of(futures, futures->nodes->pdata[node->leader]);
  if (entry->usual[0].session != session) entry->usual[1] = entry->usual[0];
  entry->usual[0].session = session;
  entry->usual[0].step = step;
}

StepAccesses *futures_usual_step(Futures *futures, const TrieNode *node, const void *session) {
  const NodeFuture *entry = entry_of(futures, futures->nodes->pdata[node->leader]);
  if (entry->usual[0].session == session) return entry->usual[0].step;
  return entry->usual[1].session == session ? entry->usual[1].step : NULL;
}

void futures_note_link(Futures *futures, const TrieNode *from, const TrieNode *to) {
  if (is_news(futures, from->id, to->id, true))
    g_array_append_val(futures->links, ((Link){from->id, to->id}));
}

/* The futures while they are worked out. */
typedef struct Rows {
  uint64_t *sets;
  bool *ends; /* the search has followed the node's actor to an end */
  size_t words;
} Rows;

static bool absorb(Rows rows, size_t into, size_t from) {
  uint64_t added = 0;
  for (size_t i = 0; i < rows.words; i++) {
    added |= rows.sets[from * rows.words + i] & ~rows.sets[into * rows.words + i];
    rows.sets[into * rows.words + i] |= rows.sets[from * rows.words + i];
  }
  return added != 0;
}

/* The members of a class have one future, since the search goes on with any one of them. */
static size_t leader_of(const Futures *futures, size_t id) {
  return ((const TrieNode *)futures->nodes->pdata[id])->leader;
}

/* A child is mostly younger than its parent, so one sweep does nearly all. */
static bool sweep(const Futures *futures, Rows rows) {
  bool changed = false;
  for (guint i = futures->links->len; i-- > 0;) {
    const Link *link = &g_array_index(futures->links, Link, i);
    changed |= absorb(rows, leader_of(futures, link->from), leader_of(futures, link->to));
  }
  for (guint id = futures->nodes->len; id-- > 0;) {
    const TrieNode *node = futures->nodes->pdata[id];
    bool ends = !node->call || rows.ends[node->leader];
    for (const TrieBranch *branch = node->branches; branch; branch = branch->next) {
      changed |= absorb(rows, node->leader, branch->child->leader);
      ends |= rows.ends[branch->child->leader];
    }
    changed |= ends != rows.ends[node->leader];
    rows.ends[node->leader] = ends;
  }
  return changed;
}

/* Whether the search would have chosen as it did, had it known that the future `old` is `set`. */
static bool makes_no_difference(const Futures *futures, const uint64_t *old, const uint64_t *set,
                                size_t words) {
  bool grew = false;
  for (size_t i = 0; i < words; i++) grew |= (set[i] & ~(i < futures->words ? old[i] : 0)) != 0;
  if (!grew) return true;
  g_autofree uint64_t *widened = g_new0(uint64_t, words);
  memcpy(widened, old, futures->words * sizeof *old);
  return !futures->anticipated_all && !conflicts_tell_apart(futures->conflicts, widened, set);
}

void futures_begin(Futures *futures) {
  for (guint id = 0; id < futures->by_node->len; id++)
    g_array_index(futures->by_node, NodeFuture, id).relied_on = false;
  futures->taken_in = SIZE_MAX;
  futures_update(futures);
}

bool futures_update(Futures *futures) {
  if (futures->taken_in == futures->noted.count && futures->by_node->len == futures->nodes->len)
    return true;
  futures->taken_in = futures->noted.count;
  bool held = conflicts_update(futures->conflicts);
  const size_t count = futures->nodes->len;
  const size_t words = conflicts_count(futures->conflicts) / 64 + 1;
  g_autofree uint64_t *sets = g_new0(uint64_t, count * words);
  g_autofree bool *ends = g_new0(bool, count);
  const Rows rows = {sets, ends, words};
  for (guint i = 0; i < futures->steps->len; i++) {
    const NotedStep *noted = &g_array_index(futures->steps, NotedStep, i);
    conflicts_add_accesses(noted->step, sets + leader_of(futures, noted->node) * words);
  }
  while (sweep(futures, rows)) continue;

  riffle_pool *pool = riffle_pool_new();
  g_array_set_size(futures->by_node, (guint)count);
  for (size_t id = 0; id < count; id++) {
    const TrieNode *node = futures->nodes->pdata[id];
    NodeFuture *entry = entry_of(futures, node);
    const uint64_t *future = sets + node->leader * words;
    if (entry->relied_on) held = held && makes_no_difference(futures, entry->future, future, words);
  }
  for (size_t id = 0; id < count; id++) {
    const TrieNode *node = futures->nodes->pdata[id];
    if (node->leader == id && !ends[id] && node->parent) absorb(rows, id, node->parent->leader);
    entry_of(futures, node)->future =
        pool_blob(pool, sets + node->leader * words, words * sizeof *sets);
  }
  riffle_pool_free(futures->sets);
  futures->sets = pool;
  futures->words = words;
  return held;
}

/* Answers ----------------------------------------------------------------------------------- */

/* A new root is a delivery of a new event, of which nothing is known. */
static const uint64_t *guess(Futures *futures, const TrieNode *node) {
  for (; node; node = node->parent) {
    const NodeFuture *leader = entry_of(futures, futures->nodes->pdata[node->leader]);
    if (leader->future) return leader->future;
  }
  g_autofree uint64_t *all = g_new0(uint64_t, futures->words);
  for (size_t i = 0; i < conflicts_count(futures->conflicts); i++)
    all[i / 64] |= UINT64_C(1) << i % 64;
  return pool_blob(futures->sets, all, futures->words * sizeof *all);
}

const uint64_t *futures_of(Futures *futures, const TrieNode *node) {
  NodeFuture *entry = entry_of(futures, node);
  entry->relied_on = true;
  /* Ancestors are older, so looking at them does not move the entry. */
  if (!entry->future) entry->future = guess(futures, node);
  return entry->future;
}

const uint64_t *futures_rivals(Futures *futures, const TrieNode *node, Anticipation anticipation) {
  static const unsigned KINDS[ANTICIPATION_COUNT] = {[ANTICIPATE_RECALLED] = ACCESS_RECALLED,
                                                     [ANTICIPATE_ENTANGLED] = ACCESS_ENTANGLED,
                                                     [ANTICIPATE_ALL] =
                                                         ACCESS_READ | ACCESS_WRITE | ACCESS_ALTER};
  const uint64_t *future = futures_of(futures, node);
  futures->anticipated_all |= anticipation == ANTICIPATE_ALL;
  Arena *arena = pool_arena(futures->sets);
  Rivals **memo = (Rivals **)blob_memo(future);
  if (!*memo) *memo = ARENA_NEW(arena, Rivals, 1);
  Rivals *rivals = *memo;
  if (!rivals->known[anticipation]) {
    uint64_t *set = ARENA_NEW(arena, uint64_t, futures->words);
    conflicts_add_rivals(futures->conflicts, future, KINDS[anticipation], set);
    rivals->known[anticipation] = true;
    rivals->sets[anticipation] = futures_intersect(futures, set, set) ? set : NULL;
  }
  return rivals->sets[anticipation];
}

bool futures_intersect(const Futures *futures, const uint64_t *a, const uint64_t *b) {
  for (size_t i = 0; i < futures->words; i++) {
    if (a[i] & b[i]) return true;
  }
  return false;
}
