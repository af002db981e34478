/*
 * An actor is a deterministic function of the answers it has had, so its state is a node in a
 * trie keyed by those answers, and its real code runs only when a history is new:
 *
 *   BEGIN --ok--> SELECT --100--> UPDATE --1--> COMMIT --ok--> (returned true)
 *                        `--40--> COMMIT --ok--> (returned false)
 *
 * Histories merge where they end alike, and at equal checkpoints. trie_audit tests both the
 * determinism and the checkpoints by running histories a second time.
 */
#ifndef SIM_SEARCH_ACTOR_TRIE_H
#define SIM_SEARCH_ACTOR_TRIE_H

#include "sim/search/actor/run.h"

typedef struct TrieNode TrieNode;
typedef struct TrieBranch TrieBranch;

struct TrieBranch {
  const TrieBranch *next;
  const riffle_answer *answer;
  TrieNode *child;
};

struct TrieNode {
  uint32_t id;
  uint32_t call; /* equal for equal requests of one routine; 0 unless the turn is a call */
  uint32_t
      leader; /* the id of the node that stands for it when states are compared; at first its own */
  bool is_root;
  bool is_merge; /* a checkpoint, which a history may come back to */
  int8_t mark;   /* for the trie's user */
  Task task;
  Turn turn;
  /* The first history that led here. */
  const TrieNode *parent;
  const riffle_answer *answer;
  const TrieBranch *branches;
  Run *parked; /* the run of that history, while it has not gone on */
};

typedef struct TrieOptions {
  bool merge_endings;
  bool merge_checkpoints;
} TrieOptions;

typedef struct Trie Trie;

Trie *trie_new(Runner *runner, TrieOptions options);
void trie_free(Trie *trie);

/* Nodes by id. */
const GPtrArray *trie_nodes(const Trie *trie);

/* The trie's own copy of an answer, as the functions below take it. */
const riffle_answer *trie_answer(Trie *trie, const riffle_answer *answer);

/* These run real code if they must, and return NULL if that halts. */
TrieNode *trie_root(Trie *trie, Task task);
TrieNode *trie_child(Trie *trie, TrieNode *node, const riffle_answer *answer);
TrieNode *trie_crashed(Trie *trie, const Routine *routine);

/* The child, or the root if `parent` is NULL, if it is known already. */
TrieNode *trie_find(Trie *trie, Task task, const TrieNode *parent, const riffle_answer *answer);

/*
 * For a caller with a run of its own: records that `turn` followed `answer` at `node`, or began
 * `task` if `node` is NULL. Halts if another turn did before.
 */
TrieNode *trie_record(Trie *trie, Task task, TrieNode *node, const riffle_answer *answer,
                      const Turn *turn);

/*
 * Runs each history that ended or merged once more, and on along every series of known answers;
 * round loops, only along a sample of them. Halts if the code does anything but what the trie says.
 * Where variables cannot be watched, it also runs histories inside one another.
 */
bool trie_audit(Trie *trie);

/* A checkpoint at which histories have merged, or NULL. */
const riffle_value *trie_merging_checkpoint(const Trie *trie);

#endif
