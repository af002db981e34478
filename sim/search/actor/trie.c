#include "sim/search/actor/trie.h"

#include "sim/base/pool.h"
#include "sim/base/word_set.h"
#include "sim/search/actor/describe.h"

#include <xxhash.h>

enum {
  MAX_PARKED_RUNS = 256,
  SCANNED_BRANCHES = 3, /* before the hash table is asked */
  /* Each history that can loop is run on once, and then again while these last. */
  AUDIT_ROUNDS = 512,
  AUDIT_CALLS = 6000,
  AUDIT_PATH_CALLS = 1000,
  INTRUSION_ROUNDS = 8,
  INTRUSION_CALLS = 2000
};

/* A history that was not the first to reach its node, or that ended there. */
typedef struct Arrival {
  Task task;
  const TrieNode *parent;
  const riffle_answer *answer;
  const TrieNode *node;
  bool settled; /* every way on from it has been run */
} Arrival;

struct Trie {
  Runner *runner;
  TrieOptions options;
  riffle_pool *keys; /* of answers, calls and named nodes, which never meet as their sizes differ */
  GPtrArray *nodes;
  WordSet children; /* [node, answer] to child */
  GArray *arrivals;
  TrieNode *parked[MAX_PARKED_RUNS];
  size_t parked_count;
  const riffle_value *merging_checkpoint;
};

typedef enum Naming { BY_TASK, BY_RESULT, BY_CRASH, BY_CHECKPOINT } Naming;

Trie *trie_new(Runner *runner, TrieOptions options) {
  Trie *trie = g_new(Trie, 1);
  *trie = (Trie){.runner = runner,
                 .options = options,
                 .keys = riffle_pool_new(),
                 .nodes = g_ptr_array_new(),
                 .children = word_set_make(1),
                 .arrivals = g_array_new(FALSE, FALSE, sizeof(Arrival))};
  return trie;
}

void trie_free(Trie *trie) {
  for (size_t i = 0; i < MAX_PARKED_RUNS && trie->parked[i]; i++) run_free(trie->parked[i]->parked);
  riffle_pool_free(trie->keys);
  g_ptr_array_unref(trie->nodes);
  word_set_clear(&trie->children);
  g_array_unref(trie->arrivals);
  g_free(trie);
}

const GPtrArray *trie_nodes(const Trie *trie) {
  return trie->nodes;
}

const riffle_value *trie_merging_checkpoint(const Trie *trie) {
  return trie->merging_checkpoint;
}

const riffle_answer *trie_answer(Trie *trie, const riffle_answer *answer) {
  return pool_blob(trie->keys, answer, sizeof *answer);
}

/* Where the node of this name is kept. */
static TrieNode **named(Trie *trie, Naming naming, Task task, const riffle_value *value) {
  const uintptr_t key[] = {naming, (uintptr_t)task.routine, (uintptr_t)task.argument,
                           (uintptr_t)value};
  return (TrieNode **)blob_memo(pool_blob(trie->keys, key, sizeof key));
}

static uint32_t call_id(Trie *trie, const Routine *routine, const Turn *turn) {
  const riffle_request *request = &turn->request;
  const uintptr_t key[] = {(uintptr_t)turn->calls,
                           (uintptr_t)routine,
                           request->op,
                           (uintptr_t)request->target,
                           (uintptr_t)request->argument,
                           (uintptr_t)request->auth,
                           request->transactional,
                           request->may_retry};
  return blob_id(pool_blob(trie->keys, key, sizeof key));
}

static TrieNode *add_node(Trie *trie, Task task, const TrieNode *parent,
                          const riffle_answer *answer, const Turn *turn) {
  TrieNode *node = ARENA_NEW(pool_arena(trie->keys), TrieNode, 1);
  *node = (TrieNode){.id = trie->nodes->len,
                     .call = turn->kind == TURN_CALL ? call_id(trie, task.routine, turn) : 0,
                     .leader = trie->nodes->len,
                     .is_root = !parent,
                     .task = task,
                     .turn = *turn,
                     .parent = parent,
                     .answer = answer};
  g_ptr_array_add(trie->nodes, node);
  return node;
}

TrieNode *trie_crashed(Trie *trie, const Routine *routine) {
  Task task = {.routine = routine};
  TrieNode **crashed = named(trie, BY_CRASH, task, NULL);
  if (!*crashed) *crashed = add_node(trie, task, NULL, NULL, &(Turn){.kind = TURN_CRASHED});
  return *crashed;
}

/* Disagreements ----------------------------------------------------------------------------- */

/* Halts unless `turn` is the node's. `checkpoint` is the promise that said it would be, or NULL. */
static bool agrees(Trie *trie, const TrieNode *node, const Turn *turn,
                   const riffle_value *checkpoint) {
  if (!turn) return false;
  if (turn_equals(&node->turn, turn)) return true;
  g_autofree char *first = describe_turn_new(&node->turn);
  g_autofree char *second = describe_turn_new(turn);
  const Routine *routine = node->task.routine;
  SearchControl *control = trie->runner->control;
  if (checkpoint)
    return control_halt(control, STATUS_ERROR, riffle_as_string(checkpoint->items[0], NULL),
                        (int)checkpoint->items[1]->integer,
                        "this checkpoint leaves out something that %s depends on: with the same "
                        "values and answers, one run %s and another %s",
                        routine->title, first, second);
  const riffle_request *call = turn->kind == TURN_CALL ? &turn->request : &node->turn.request;
  return control_halt(control, STATUS_ERROR, call->file ? call->file : routine->file,
                      call->file ? call->line : routine->line,
                      "%s is not deterministic: after the same answers, one run %s and another %s",
                      routine->title, first, second);
}

/* The node and those before it, back to the root. */
static GPtrArray *new_history(const TrieNode *node) {
  GPtrArray *history = g_ptr_array_new();
  for (; node; node = node->parent) g_ptr_array_add(history, (void *)node);
  return history;
}

/* A new run that has been through the first history of `node`, or has not begun if that is NULL. */
static Run *replay(Trie *trie, Task task, const TrieNode *node) {
  g_autoptr(GPtrArray) history = new_history(node);
  g_autoptr(Run) run = run_new(trie->runner, task);
  for (guint i = history->len; i-- > 0;) {
    node = history->pdata[i];
    if (!agrees(trie, node, run_repeat(run, node->answer), NULL)) return NULL;
  }
  return g_steal_pointer(&run);
}

/* Growth ------------------------------------------------------------------------------------ */

static TrieNode **merge_point(Trie *trie, Task task, const Turn *turn) {
  if (turn->checkpoint && trie->options.merge_checkpoints)
    return named(trie, BY_CHECKPOINT, task, turn->checkpoint);
  if (turn->kind == TURN_ENDED && !turn_is_error(turn) && !turn->ending.hidden_error &&
      trie->options.merge_endings)
    return named(trie, BY_RESULT, task, turn->ending.result);
  return NULL;
}

static TrieNode *arrive(Trie *trie, Task task, const TrieNode *parent, const riffle_answer *answer,
                        const Turn *turn) {
  /* Nothing merges with a root, which has to mean that the actor has not begun. */
  TrieNode **merged = parent ? merge_point(trie, task, turn) : NULL;
  TrieNode *node = merged ? *merged : NULL;
  if (node && !agrees(trie, node, turn, turn->checkpoint)) return NULL;
  bool second = node != NULL;
  if (!node) node = add_node(trie, task, parent, answer, turn);
  if (merged) *merged = node;
  node->is_merge = merged && turn->checkpoint;
  if (second && node->is_merge) trie->merging_checkpoint = turn->checkpoint;
  if (second || turn->kind == TURN_ENDED) {
    Arrival arrival = {task, parent, answer, node, false};
    g_array_append_val(trie->arrivals, arrival);
  }
  return node;
}

TrieNode *trie_find(Trie *trie, Task task, const TrieNode *parent, const riffle_answer *answer) {
  if (!parent) return *named(trie, BY_TASK, task, NULL);
  const uint32_t key[] = {parent->id, blob_id(answer)};
  uint32_t record = word_set_find(&trie->children, key, 2, word_set_hash(key, 2));
  return record ? trie->nodes->pdata[*word_set_payload(&trie->children, record)] : NULL;
}

static TrieNode *add(Trie *trie, Task task, TrieNode *parent, const riffle_answer *answer,
                     const Turn *turn) {
  TrieNode *node = turn ? arrive(trie, task, parent, answer, turn) : NULL;
  if (!node) return NULL;
  if (!parent) return *named(trie, BY_TASK, task, NULL) = node;
  const uint32_t key[] = {parent->id, blob_id(answer)};
  uint32_t record = word_set_add(&trie->children, key, 2, word_set_hash(key, 2));
  *word_set_payload(&trie->children, record) = node->id;
  TrieBranch *branch = ARENA_NEW(pool_arena(trie->keys), TrieBranch, 1);
  *branch = (TrieBranch){parent->branches, answer, node};
  parent->branches = branch;
  return node;
}

/* The node's first child then costs no replay. The oldest parked run makes room. */
static void park(Trie *trie, TrieNode *node, Run *run) {
  TrieNode **place = &trie->parked[trie->parked_count++ % MAX_PARKED_RUNS];
  if (*place) run_free(g_steal_pointer(&(*place)->parked));
  *place = node;
  node->parked = run;
}

static TrieNode *extend(Trie *trie, Task task, TrieNode *parent, const riffle_answer *answer) {
  TrieNode *node = trie_find(trie, task, parent, answer);
  if (node) return node;
  g_autoptr(Run) run =
      parent && parent->parked ? g_steal_pointer(&parent->parked) : replay(trie, task, parent);
  guint known = trie->nodes->len;
  node = run ? add(trie, task, parent, answer, run_advance(run, answer)) : NULL;
  if (node && node->id == known && node->call) park(trie, node, g_steal_pointer(&run));
  return node;
}

TrieNode *trie_root(Trie *trie, Task task) {
  return extend(trie, task, NULL, NULL);
}

TrieNode *trie_child(Trie *trie, TrieNode *node, const riffle_answer *answer) {
  g_assert(node->call && answer);
  const TrieBranch *branch = node->branches;
  for (int i = 0; branch && i < SCANNED_BRANCHES; i++, branch = branch->next) {
    if (branch->answer == answer) return branch->child;
  }
  return extend(trie, node->task, node, answer);
}

TrieNode *trie_record(Trie *trie, Task task, TrieNode *node, const riffle_answer *answer,
                      const Turn *turn) {
  TrieNode *known = trie_find(trie, task, node, answer);
  if (!known) return add(trie, task, node, answer, turn);
  return agrees(trie, known, turn, NULL) ? known : NULL;
}

/* The audit --------------------------------------------------------------------------------- */

typedef struct Audit {
  Trie *trie;
  GRand *random;
  GHashTable *spent; /* hashes of the ways from an arrival that have no untried way on */
  GPtrArray *way;    /* of TrieBranch */
  size_t calls;
  uint8_t *loops; /* by node, for can_loop */
} Audit;

static size_t random_below(Audit *audit, size_t bound) {
  return (size_t)g_rand_int_range(audit->random, 0, (gint32)bound);
}

static uint64_t scramble(uint64_t number) {
  return XXH3_64bits(&number, sizeof number);
}

/* Extends the way, which is at `node`, to an end at random, but never as it has done before. */
static bool plan_way(Audit *audit, const TrieNode *node, uint64_t hash) {
  void *key = GSIZE_TO_POINTER(hash);
  if (g_hash_table_contains(audit->spent, key)) return false;
  if (!node->branches || audit->way->len == AUDIT_PATH_CALLS)
    return g_hash_table_add(audit->spent, key);
  size_t count = 0;
  const TrieBranch *branch = node->branches;
  for (const TrieBranch *other = branch; other; other = other->next) {
    if (random_below(audit, ++count) == 0) branch = other;
  }
  for (; count > 0; count--, branch = branch->next ? branch->next : node->branches) {
    g_ptr_array_add(audit->way, (void *)branch);
    if (plan_way(audit, branch->child, scramble(hash + blob_id(branch->answer)))) return true;
    g_ptr_array_set_size(audit->way, (gint)audit->way->len - 1);
  }
  g_hash_table_add(audit->spent, key);
  return false;
}

static Arrival *arrival_at(const Trie *trie, size_t index) {
  return &g_array_index(trie->arrivals, Arrival, index);
}

static Run *replay_arrival(Trie *trie, const Arrival *arrival) {
  g_autoptr(Run) run = replay(trie, arrival->task, arrival->parent);
  bool agreed = run && agrees(trie, arrival->node, run_repeat(run, arrival->answer), NULL);
  return agreed ? g_steal_pointer(&run) : NULL;
}

static bool audit_way(Audit *audit, const Arrival *arrival) {
  Trie *trie = audit->trie;
  g_autoptr(Run) run = replay_arrival(trie, arrival);
  if (!run) return false;
  for (guint i = 0; i < audit->way->len; i++, audit->calls++) {
    const TrieBranch *branch = audit->way->pdata[i];
    if (!agrees(trie, branch->child, run_repeat(run, branch->answer),
                arrival->node->turn.checkpoint))
      return false;
  }
  return run_left_variables_alone(run);
}

/* Whether a history can go on for ever from this node. */
static bool can_loop(Audit *audit, const TrieNode *node) {
  enum { UNKNOWN, LOOPS, ENDS };
  uint8_t *verdict = &audit->loops[node->id];
  if (*verdict != UNKNOWN) return *verdict == LOOPS;
  *verdict = LOOPS;
  for (const TrieBranch *branch = node->branches; branch; branch = branch->next) {
    if (can_loop(audit, branch->child)) return true;
  }
  *verdict = ENDS;
  return false;
}

/* Runs the arrival along every way on from `node`, as far as an end or the checkpoint of a loop. */
static bool audit_every_way(Audit *audit, const Arrival *arrival, const TrieNode *node) {
  if (!node->branches || (audit->way->len && node->is_merge && can_loop(audit, node)))
    return audit_way(audit, arrival);
  for (const TrieBranch *branch = node->branches; branch; branch = branch->next) {
    g_ptr_array_add(audit->way, (void *)branch);
    if (!audit_every_way(audit, arrival, branch->child)) return false;
    g_ptr_array_set_size(audit->way, (gint)audit->way->len - 1);
  }
  return true;
}

/* Runs the arrival along one more way, which may go round loops. */
static bool audit_arrival(Audit *audit, size_t index) {
  Arrival *arrival = arrival_at(audit->trie, index);
  g_ptr_array_set_size(audit->way, 0);
  arrival->settled = arrival->settled || !plan_way(audit, arrival->node, scramble(index));
  return arrival->settled || audit_way(audit, arrival);
}

/* Runs a history with the whole of another, picked at random, before each of its answers. */
static bool audit_intrusions(Audit *audit, const Arrival *arrival) {
  Trie *trie = audit->trie;
  g_autoptr(GPtrArray) history = new_history(arrival->parent);
  g_autoptr(Run) run = run_new(trie->runner, arrival->task);
  for (guint i = history->len; i-- > 0 && audit->calls < INTRUSION_CALLS;) {
    const TrieNode *node = history->pdata[i];
    if (!agrees(trie, node, run_repeat(run, node->answer), NULL)) return false;
    const Arrival *other = arrival_at(trie, random_below(audit, trie->arrivals->len));
    g_autoptr(Run) intruder = replay_arrival(trie, other);
    if (!intruder) return false;
    for (node = other->parent; node; node = node->parent) audit->calls++;
  }
  return audit->calls >= INTRUSION_CALLS ||
         agrees(trie, arrival->node, run_repeat(run, arrival->answer), NULL);
}

bool trie_audit(Trie *trie) {
  g_autoptr(GRand) random = g_rand_new_with_seed(0);
  g_autoptr(GHashTable) spent = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) way = g_ptr_array_new();
  g_autofree uint8_t *loops = g_new0(uint8_t, trie->nodes->len);
  Audit audit = {trie, random, spent, way, 0, loops};
  const size_t count = trie->arrivals->len;
  for (size_t i = 0; i < count; i++) {
    Arrival *arrival = arrival_at(trie, i);
    if (!audit_every_way(&audit, arrival, arrival->node)) return false;
    arrival->settled = !can_loop(&audit, arrival->node);
  }
  audit.calls = 0;
  for (size_t i = 0; i < count || (i < count * AUDIT_ROUNDS && audit.calls < AUDIT_CALLS); i++) {
    if (!audit_arrival(&audit, i % count)) return false;
  }
  if (!trie->runner->program->has_unwatched_code) return true;
  audit.calls = 0;
  for (size_t i = 0; i < count * INTRUSION_ROUNDS && audit.calls < INTRUSION_CALLS; i++) {
    if (!audit_intrusions(&audit, arrival_at(trie, random_below(&audit, count)))) return false;
  }
  return true;
}
