#include "sim/search/graph/classes.h"

#include "sim/base/pool.h"
#include "sim/base/word_set.h"

enum { MAX_ROUNDS = 12, MAX_CANDIDATES = 8, MAX_COMPARISONS = 200, WORTHWHILE_PERCENT = 85 };

struct Classes {
  const GPtrArray *nodes;
  WordSet predictions; /* [leader, answer] to the leader of the child */
  size_t taken_in;     /* how many nodes have a class */
  size_t count;
  size_t guessed_from; /* how many nodes the last guess knew of */
};

Classes *classes_new(const GPtrArray *nodes) {
  Classes *classes = g_new(Classes, 1);
  *classes = (Classes){.nodes = nodes, .predictions = word_set_make(1)};
  return classes;
}

void classes_free(Classes *classes) {
  if (!classes) return;
  for (guint id = 0; id < classes->nodes->len; id++)
    ((TrieNode *)classes->nodes->pdata[id])->leader = id;
  word_set_clear(&classes->predictions);
  g_free(classes);
}

bool classes_merge_any(const Classes *classes) {
  return classes->count < classes->taken_in;
}

/* A root means that the actor has not begun, and the trie has merged endings and checkpoints. */
static bool may_share_class(const TrieNode *a, const TrieNode *b) {
  return a->call && a->call == b->call && a->task.argument == b->task.argument && !a->is_root &&
         !b->is_root && !a->is_merge && !b->is_merge;
}

/* The payload of a key, which is added with a payload of 0 if it is new. It moves with the next
 * one. */
static uint32_t *slot_of(WordSet *set, const uint32_t *key, size_t length) {
  const uint32_t hash = word_set_hash(key, length);
  const uint32_t record = word_set_find(set, key, length, hash);
  return word_set_payload(set, record ? record : word_set_add(set, key, length, hash));
}

/* Guessing ---------------------------------------------------------------------------------- */

/* What a class does after an answer. A list of them is in the order of the answers. */
typedef struct Arrow {
  uint32_t answer, child;
  struct Arrow *next;
} Arrow;

/* An item of a union-find forest. The rest is of use only at a root. */
typedef struct Member {
  uint32_t parent;
  uint32_t height; /* of its own node: the most calls that are known to follow */
  bool ends;       /* some member has been followed to an end */
  Arrow *arrows;
} Member;

typedef struct Guess {
  const GPtrArray *nodes;
  Member *members;
  size_t count;       /* of classes */
  size_t comparisons; /* that the test in hand may still make */
} Guess;

static uint32_t find(const Guess *guess, uint32_t id) {
  Member *members = guess->members;
  while (members[id].parent != id) id = members[id].parent = members[members[id].parent].parent;
  return id;
}

static bool may_join(const Guess *guess, uint32_t a, uint32_t b) {
  return may_share_class(guess->nodes->pdata[a], guess->nodes->pdata[b]);
}

/*
 * Whether nothing tells two classes apart. Children that have both been followed to an end must be
 * in one class already; where less is known, they need only agree so far.
 */
static bool agree(Guess *guess, uint32_t a, uint32_t b) {
  if (!may_join(guess, a, b) || guess->comparisons == 0) return false;
  guess->comparisons--;
  const Arrow *y = guess->members[b].arrows;
  for (const Arrow *x = guess->members[a].arrows; x; x = x->next) {
    while (y && y->answer < x->answer) y = y->next;
    if (!y || y->answer != x->answer) continue;
    const uint32_t first = find(guess, x->child);
    const uint32_t second = find(guess, y->child);
    if (first == second) continue;
    if ((guess->members[first].ends && guess->members[second].ends) || !agree(guess, first, second))
      return false;
  }
  return true;
}

/* Joins two classes, and those of their children under the same answers. The older one leads. */
static void join(Guess *guess, uint32_t first, uint32_t second) {
  const uint32_t a = MIN(find(guess, first), find(guess, second));
  const uint32_t b = MAX(find(guess, first), find(guess, second));
  if (a == b || !may_join(guess, a, b)) return;
  Member *members = guess->members;
  members[b].parent = a;
  members[a].ends |= members[b].ends;
  guess->count--;
  Arrow *doubled = NULL;
  Arrow **place = &members[a].arrows;
  for (Arrow *arrow = members[b].arrows, *next = NULL; arrow; arrow = next) {
    next = arrow->next;
    while (*place && (*place)->answer < arrow->answer) place = &(*place)->next;
    const bool is_doubled = *place && (*place)->answer == arrow->answer;
    /* The spare arrow is used to remember the two children. */
    if (is_doubled) arrow->answer = (*place)->child;
    Arrow **list = is_doubled ? &doubled : place;
    arrow->next = *list;
    *list = arrow;
  }
  for (; doubled; doubled = doubled->next) join(guess, doubled->answer, doubled->child);
}

static int order_arrows(const void *a, const void *b) {
  const uint32_t first = ((const Arrow *)a)->answer;
  const uint32_t second = ((const Arrow *)b)->answer;
  return (first > second) - (first < second);
}

/* A child is younger than its parent, unless it is an ending or a checkpoint. */
static void add_members(Guess *guess, Arena *arena) {
  for (guint id = 0; id < guess->nodes->len; id++)
    guess->members[id] = (Member){id, 0, !((const TrieNode *)guess->nodes->pdata[id])->call, NULL};
  for (guint id = guess->nodes->len; id-- > 0;) {
    const TrieNode *node = guess->nodes->pdata[id];
    size_t count = 0;
    for (const TrieBranch *branch = node->branches; branch; branch = branch->next) count++;
    if (count == 0) continue;
    Arrow *arrows = guess->members[id].arrows = ARENA_NEW(arena, Arrow, count);
    for (const TrieBranch *branch = node->branches; branch; branch = branch->next) {
      *arrows++ = (Arrow){blob_id(branch->answer), branch->child->id, NULL};
      const Member *child = &guess->members[branch->child->id];
      guess->members[id].ends |= child->ends || branch->child->is_merge;
      guess->members[id].height = MAX(guess->members[id].height, child->height + 1);
    }
    arrows -= count;
    qsort(arrows, count, sizeof *arrows, order_arrows);
    for (size_t i = 1; i < count; i++) arrows[i - 1].next = &arrows[i];
  }
}

/* Tries the node against the classes that make its call and, after this answer, go where it goes.
 */
static void offer(Guess *guess, WordSet *candidates, const TrieNode *node,
                  const TrieBranch *branch) {
  const uint32_t child = find(guess, branch->child->id);
  if (!guess->members[child].ends && !branch->child->is_merge) return;
  const uint32_t key[] = {node->call, blob_id(branch->answer), child};
  uint32_t *others = slot_of(candidates, key, G_N_ELEMENTS(key));
  for (size_t i = 0; i < MAX_CANDIDATES; i++) {
    const uint32_t own = find(guess, node->id);
    if (!others[i]) others[i] = own + 1;
    const uint32_t other = find(guess, others[i] - 1);
    if (other == own) return;
    guess->comparisons = MAX_COMPARISONS;
    if (!agree(guess, own, other)) continue;
    join(guess, own, other);
    return;
  }
}

static int order_by_height(const void *a, const void *b, void *guess) {
  const Member *members = ((const Guess *)guess)->members;
  const uint32_t first = members[(*(const TrieNode *const *)a)->id].height;
  const uint32_t second = members[(*(const TrieNode *const *)b)->id].height;
  return (first > second) - (first < second);
}

/* Returns the leader of each node, which the caller frees, and sets the number of classes. */
static uint32_t *new_guess(const GPtrArray *nodes, size_t *count) {
  g_autoptr(Arena) arena = arena_new();
  Guess guess = {nodes, ARENA_NEW(arena, Member, nodes->len), nodes->len, 0};
  add_members(&guess, arena);
  g_autoptr(GPtrArray) lowest_first = g_ptr_array_copy((GPtrArray *)nodes, NULL, NULL);
  g_ptr_array_sort_with_data(lowest_first, order_by_height, &guess);
  for (size_t round = 0, before = SIZE_MAX; round < MAX_ROUNDS && guess.count < before; round++) {
    before = guess.count;
    g_auto(WordSet) candidates = word_set_make(MAX_CANDIDATES);
    for (guint i = 0; i < nodes->len; i++) {
      const TrieNode *node = lowest_first->pdata[i];
      for (const TrieBranch *branch = may_share_class(node, node) ? node->branches : NULL; branch;
           branch = branch->next)
        offer(&guess, &candidates, node, branch);
    }
  }
  uint32_t *leaders = g_new(uint32_t, nodes->len);
  for (guint id = 0; id < nodes->len; id++) leaders[id] = find(&guess, id);
  *count = guess.count;
  return leaders;
}

/* Using a guess ----------------------------------------------------------------------------- */

/* Where the leader of this child of the parent's class is kept, plus one. */
static uint32_t *prediction(Classes *classes, const TrieNode *parent, const riffle_answer *answer) {
  const uint32_t key[] = {parent->leader, blob_id(answer)};
  return slot_of(&classes->predictions, key, G_N_ELEMENTS(key));
}

void classes_guess(Classes *classes) {
  const GPtrArray *nodes = classes->nodes;
  if (classes->guessed_from == nodes->len) return;
  g_autofree uint32_t *leaders = new_guess(nodes, &classes->count);
  classes->taken_in = classes->guessed_from = nodes->len;
  word_set_clear(&classes->predictions);
  classes->predictions = word_set_make(1);
  for (guint id = 0; id < nodes->len; id++) ((TrieNode *)nodes->pdata[id])->leader = leaders[id];
  for (guint id = 0; id < nodes->len; id++) {
    const TrieNode *node = nodes->pdata[id];
    for (const TrieBranch *branch = node->branches; branch; branch = branch->next)
      *prediction(classes, node, branch->answer) = branch->child->leader + 1;
  }
}

void classes_take_in(Classes *classes) {
  for (; classes->taken_in < classes->nodes->len; classes->taken_in++) {
    TrieNode *node = classes->nodes->pdata[classes->taken_in];
    uint32_t *leader = node->parent ? prediction(classes, node->parent, node->answer) : NULL;
    if (leader && *leader && may_share_class(node, classes->nodes->pdata[*leader - 1])) {
      node->leader = *leader - 1;
      continue;
    }
    if (leader && !*leader) *leader = node->id + 1;
    classes->count++;
  }
}

bool classes_would_shrink(Classes *classes) {
  if (classes->guessed_from == classes->nodes->len) return false;
  classes_take_in(classes);
  size_t count = 0;
  g_free(new_guess(classes->nodes, &count));
  return count * 100 < classes->count * WORTHWHILE_PERCENT;
}
