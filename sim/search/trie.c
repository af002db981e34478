#include "sim/search/trie.h"

#include "sim/base/pool.h"
#include "sim/search/describe.h"
#include "sim/search/word_set.h"

enum {
  MAX_PARKED_RUNS = 256,
  SCANNED_BRANCHES = 3, /* before the hash table is asked */
  /* Each merged history is run on once, and then again while these last. */
  AUDIT_ROUNDS = 48,
  AUDIT_CALLS = 6000,
  AUDIT_PATH_CALLS = 1000
};

/* A history that was not the first to reach its node, or that ended there. */
typedef struct Arrival {
  Task task;
  const Node *parent;
  const riffle_answer *answer;
  const Node *node;
  bool settled; /* there is one way on from it, and that has been run */
} Arrival;

struct Trie {
  Runner *runner;
  TrieOptions options;
  riffle_pool *keys; /* of answers, calls and named nodes, which never meet as their sizes differ */
  GPtrArray *nodes;
  WordSet children; /* [node, answer] to child */
  GArray *arrivals;
  Node *parked[MAX_PARKED_RUNS];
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
static Node **named(Trie *trie, Naming naming, Task task, const riffle_value *value) {
  const uintptr_t key[] = {naming, (uintptr_t)task.routine, (uintptr_t)task.argument,
                           (uintptr_t)value};
  return (Node **)blob_memo(pool_blob(trie->keys, key, sizeof key));
}

static uint32_t call_id(Trie *trie, const Routine *routine, const riffle_request *request) {
  const uintptr_t key[] = {(uintptr_t)routine,         request->op,
                           (uintptr_t)request->target, (uintptr_t)request->argument,
                           (uintptr_t)request->auth,   request->transactional,
                           request->may_retry};
  return blob_id(pool_blob(trie->keys, key, sizeof key));
}

static Node *add_node(Trie *trie, Task task, const Node *parent, const riffle_answer *answer,
                      const Turn *turn) {
  Node *node = ARENA_NEW(pool_arena(trie->keys), Node, 1);
  *node = (Node){.id = trie->nodes->len,
                 .call = turn->kind == TURN_CALL ? call_id(trie, task.routine, &turn->request) : 0,
                 .is_root = !parent,
                 .task = task,
                 .turn = *turn,
                 .parent = parent,
                 .answer = answer};
  g_ptr_array_add(trie->nodes, node);
  return node;
}

Node *trie_crashed(Trie *trie, const Routine *routine) {
  Task task = {routine, NULL};
  Node **crashed = named(trie, BY_CRASH, task, NULL);
  if (!*crashed) *crashed = add_node(trie, task, NULL, NULL, &(Turn){.kind = TURN_CRASHED});
  return *crashed;
}

/* Disagreements ----------------------------------------------------------------------------- */

/* Halts unless `turn` is the node's. `checkpoint` is the promise that said it would be, or NULL. */
static bool agrees(Trie *trie, const Node *node, const Turn *turn, const riffle_value *checkpoint) {
  if (!turn) return false;
  if (turn_equals(&node->turn, turn)) return true;
  g_autofree char *first = describe_turn_new(&node->turn);
  g_autofree char *second = describe_turn_new(turn);
  const Routine *routine = node->task.routine;
  Guard *guard = trie->runner->guard;
  if (checkpoint)
    return guard_halt(guard, STATUS_ERROR, riffle_as_string(checkpoint->items[0], NULL),
                      (int)checkpoint->items[1]->integer,
                      "this checkpoint leaves out something that %s depends on: with the same "
                      "values and answers, one run %s and another %s",
                      routine->title, first, second);
  const riffle_request *call = turn->kind == TURN_CALL ? &turn->request : &node->turn.request;
  return guard_halt(guard, STATUS_ERROR, call->file ? call->file : routine->file,
                    call->file ? call->line : routine->line,
                    "%s is not deterministic: after the same answers, one run %s and another %s",
                    routine->title, first, second);
}

/* A new run that has been through the first history of `node`, or has not begun if that is NULL. */
static Run *replay(Trie *trie, Task task, const Node *node) {
  g_autoptr(GPtrArray) history = g_ptr_array_new();
  for (; node; node = node->parent) g_ptr_array_add(history, (void *)node);
  g_autoptr(Run) run = run_new(trie->runner, task);
  for (guint i = history->len; i-- > 0;) {
    node = history->pdata[i];
    if (!agrees(trie, node, run_repeat(run, node->answer), NULL)) return NULL;
  }
  return g_steal_pointer(&run);
}

/* Growth ------------------------------------------------------------------------------------ */

static Node **merge_point(Trie *trie, Task task, const Turn *turn) {
  if (turn->checkpoint && trie->options.merge_checkpoints)
    return named(trie, BY_CHECKPOINT, task, turn->checkpoint);
  if (turn->kind == TURN_ENDED && !turn_is_error(turn) && trie->options.merge_endings)
    return named(trie, BY_RESULT, task, turn->ending.result);
  return NULL;
}

static Node *arrive(Trie *trie, Task task, const Node *parent, const riffle_answer *answer,
                    const Turn *turn) {
  Node **merged = merge_point(trie, task, turn);
  Node *node = merged ? *merged : NULL;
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

Node *trie_find(Trie *trie, Task task, const Node *parent, const riffle_answer *answer) {
  if (!parent) return *named(trie, BY_TASK, task, NULL);
  const uint32_t key[] = {parent->id, blob_id(answer)};
  uint32_t record = word_set_find(&trie->children, key, 2, word_set_hash(key, 2));
  return record ? trie->nodes->pdata[*word_set_payload(&trie->children, record)] : NULL;
}

static Node *add(Trie *trie, Task task, Node *parent, const riffle_answer *answer,
                 const Turn *turn) {
  Node *node = turn ? arrive(trie, task, parent, answer, turn) : NULL;
  if (!node) return NULL;
  if (!parent) return *named(trie, BY_TASK, task, NULL) = node;
  const uint32_t key[] = {parent->id, blob_id(answer)};
  uint32_t record = word_set_add(&trie->children, key, 2, word_set_hash(key, 2));
  *word_set_payload(&trie->children, record) = node->id;
  Branch *branch = ARENA_NEW(pool_arena(trie->keys), Branch, 1);
  *branch = (Branch){parent->branches, answer, node};
  parent->branches = branch;
  return node;
}

/* The node's first child then costs no replay. The oldest parked run makes room. */
static void park(Trie *trie, Node *node, Run *run) {
  Node **place = &trie->parked[trie->parked_count++ % MAX_PARKED_RUNS];
  if (*place) run_free(g_steal_pointer(&(*place)->parked));
  *place = node;
  node->parked = run;
}

static Node *extend(Trie *trie, Task task, Node *parent, const riffle_answer *answer) {
  Node *node = trie_find(trie, task, parent, answer);
  if (node) return node;
  g_autoptr(Run) run =
      parent && parent->parked ? g_steal_pointer(&parent->parked) : replay(trie, task, parent);
  guint known = trie->nodes->len;
  node = run ? add(trie, task, parent, answer, run_advance(run, answer)) : NULL;
  if (node && node->id == known && node->call) park(trie, node, g_steal_pointer(&run));
  return node;
}

Node *trie_root(Trie *trie, Task task) {
  return extend(trie, task, NULL, NULL);
}

Node *trie_child(Trie *trie, Node *node, const riffle_answer *answer) {
  const Branch *branch = node->branches;
  for (int i = 0; branch && i < SCANNED_BRANCHES; i++, branch = branch->next) {
    if (branch->answer == answer) return branch->child;
  }
  return extend(trie, node->task, node, answer);
}

Node *trie_witness(Trie *trie, Task task, Node *node, const riffle_answer *answer,
                   const Turn *turn) {
  Node *known = trie_find(trie, task, node, answer);
  if (!known) return add(trie, task, node, answer, turn);
  return agrees(trie, known, turn, NULL) ? known : NULL;
}

/* The audit --------------------------------------------------------------------------------- */

static const Branch *pick_branch(const Node *node, GRand *random, bool *had_choice) {
  const Branch *picked = node->branches;
  int seen = 1;
  for (const Branch *other = picked->next; other; other = other->next) {
    *had_choice = true;
    if (g_rand_int_range(random, 0, ++seen) == 0) picked = other;
  }
  return picked;
}

static bool audit_arrival(Trie *trie, Arrival *arrival, GRand *random, size_t *calls) {
  g_autoptr(Run) run = replay(trie, arrival->task, arrival->parent);
  const Node *node = arrival->node;
  if (!run || !agrees(trie, node, run_repeat(run, arrival->answer), NULL)) return false;
  bool had_choice = false;
  for (size_t i = 0; node->branches && i < AUDIT_PATH_CALLS; i++, ++*calls) {
    const Branch *branch = pick_branch(node, random, &had_choice);
    node = branch->child;
    if (!agrees(trie, node, run_repeat(run, branch->answer), arrival->node->turn.checkpoint))
      return false;
  }
  arrival->settled = !had_choice;
  return run_is_innocent(run);
}

bool trie_audit(Trie *trie) {
  g_autoptr(GRand) random = g_rand_new_with_seed(0);
  size_t calls = 0;
  for (int round = 0; round < AUDIT_ROUNDS && calls < AUDIT_CALLS; round++) {
    for (guint i = 0; i < trie->arrivals->len && (round == 0 || calls < AUDIT_CALLS); i++) {
      Arrival *arrival = &g_array_index(trie->arrivals, Arrival, i);
      if (!arrival->settled && !audit_arrival(trie, arrival, random, &calls)) return false;
    }
  }
  return true;
}
