#include "sim/search/actor/id_audit.h"

enum { MAX_AUDIT_CALLS = 1000000, MAX_HISTORY_CALLS = 5000 };

typedef struct Binding {
  const riffle_value *placeholder;
  IdRange range;
  int64_t value;
} Binding;

typedef struct IdAudit {
  Runner *runner;
  Store *store;
  bool results_are_read;
  const TrieNode *root;
  GPtrArray *history; /* of TrieBranch */
  GArray *bindings;   /* of the placeholders in its answers */
  bool only_counts;
  size_t calls;
} IdAudit;

static size_t member_count(const riffle_value *value) {
  return riffle_is(value, RIFFLE_LIST) || riffle_is(value, RIFFLE_MAP) ? value->length : 0;
}

static const riffle_value *member(const riffle_value *value, size_t index) {
  return value->type == RIFFLE_LIST ? value->items[index] : value->fields[index].value;
}

static bool holds_placeholder(const riffle_value *value) {
  for (size_t i = 0; i < member_count(value); i++) {
    if (holds_placeholder(member(value, i))) return true;
    if (value->type == RIFFLE_MAP && value_is_placeholder(value->fields[i].key)) return true;
  }
  return value_is_placeholder(value);
}

static Binding *binding_of(const IdAudit *audit, const riffle_value *value) {
  for (guint i = 0; value_is_placeholder(value) && i < audit->bindings->len; i++) {
    Binding *binding = &g_array_index(audit->bindings, Binding, i);
    if (binding->placeholder == value) return binding;
  }
  return NULL;
}

static void add_bindings(IdAudit *audit, const riffle_value *value) {
  Binding binding = {.placeholder = value};
  if (value_is_placeholder(value) && !binding_of(audit, value) &&
      audit->store->methods->id_range(audit->store, value, &binding.range))
    g_array_append_val(audit->bindings, binding);
  for (size_t i = 0; i < member_count(value); i++) add_bindings(audit, member(value, i));
}

/* The value with real ids for its placeholders. */
static const riffle_value *realize(const IdAudit *audit, const riffle_value *value) {
  riffle_pool *pool = audit->runner->pool;
  const Binding *binding = binding_of(audit, value);
  if (binding) return riffle_integer(pool, binding->value);
  if (member_count(value) == 0 || !holds_placeholder(value)) return value;
  g_autofree const riffle_value **items = g_new(const riffle_value *, value->length);
  for (size_t i = 0; i < value->length; i++) items[i] = realize(audit, member(value, i));
  if (value->type == RIFFLE_LIST) return riffle_list(pool, items, value->length);
  g_autofree riffle_field *fields = g_new(riffle_field, value->length);
  for (size_t i = 0; i < value->length; i++)
    fields[i] = (riffle_field){value->fields[i].key, items[i]};
  return riffle_map(pool, fields, value->length);
}

static bool is_realized_by(const IdAudit *audit, Turn expected, const Turn *turn) {
  if (!turn) return false;
  if (expected.kind == TURN_CALL && request_is_sql(&expected.request))
    expected.request.argument = realize(audit, expected.request.argument);
  if (expected.kind == TURN_ENDED && !audit->results_are_read)
    expected.ending.result = realize(audit, expected.ending.result);
  return turn_equals(&expected, turn);
}

static bool run_history(const IdAudit *audit) {
  g_autoptr(Run) run = run_new(audit->runner, audit->root->task);
  if (!run_repeat(run, NULL)) return false;
  for (guint i = 0; i < audit->history->len; i++) {
    const TrieBranch *branch = audit->history->pdata[i];
    riffle_answer answer = *branch->answer;
    answer.value = realize(audit, answer.value);
    if (!is_realized_by(audit, branch->child->turn, run_repeat(run, &answer))) return false;
  }
  return true;
}

static bool is_taken(const IdAudit *audit, const Binding *binding) {
  for (const Binding *other = (const Binding *)audit->bindings->data; other < binding; other++) {
    if (other->range.sequence == binding->range.sequence && other->value == binding->value)
      return true;
  }
  return false;
}

/* Tries every value of the bindings from `index` on. */
static bool audit_bindings(IdAudit *audit, guint index) {
  if (index == audit->bindings->len) {
    audit->calls += audit->history->len;
    return audit->only_counts ? audit->calls <= MAX_AUDIT_CALLS : run_history(audit);
  }
  Binding *binding = &g_array_index(audit->bindings, Binding, index);
  for (size_t i = 0; i < binding->range.count; i++) {
    binding->value = binding->range.first + (int64_t)i * binding->range.increment;
    if (!is_taken(audit, binding) && !audit_bindings(audit, index + 1)) return false;
  }
  return true;
}

static bool audit_from(IdAudit *audit, const TrieNode *node) {
  if (audit->only_counts &&
      (++audit->calls > MAX_AUDIT_CALLS || audit->history->len > MAX_HISTORY_CALLS))
    return false;
  const guint known = audit->bindings->len;
  if (!node->branches) return known == 0 || audit_bindings(audit, 0);
  for (const TrieBranch *branch = node->branches; branch; branch = branch->next) {
    g_ptr_array_add(audit->history, (void *)branch);
    add_bindings(audit, branch->answer->value);
    if (!audit_from(audit, branch->child)) return false;
    g_array_set_size(audit->bindings, known);
    g_ptr_array_set_size(audit->history, (gint)audit->history->len - 1);
  }
  return true;
}

/* The routines that have been given a placeholder. */
static GHashTable *new_receivers(const GPtrArray *nodes) {
  GHashTable *receivers = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < nodes->len; i++) {
    const TrieNode *node = nodes->pdata[i];
    for (const TrieBranch *branch = node->branches; branch; branch = branch->next) {
      if (holds_placeholder(branch->answer->value))
        g_hash_table_add(receivers, (void *)node->task.routine);
    }
  }
  return receivers;
}

bool id_audit_suits(const Scenario *scenario) {
  const Routines *actors = &scenario->routines[TASK_ACTOR];
  for (size_t i = 0; i < actors->count; i++) {
    if (actors->items[i].multiplexed) return false;
  }
  const bool compares_all_data = scenario->serial && !scenario->routines[TASK_OBSERVE].count;
  return !compares_all_data && !(scenario->assume & ASSUME_KEY_ORDER);
}

bool id_audit_is_due(Store *store, riffle_pool *pool) {
  return store->methods->id_range &&
         store->methods->id_range(store, riffle_integer(pool, FIRST_PLACEHOLDER), &(IdRange){0});
}

static bool any_reads_results(const Routines *checks) {
  for (size_t i = 0; i < checks->count; i++) {
    if (!checks->items[i].ignores_results) return true;
  }
  return false;
}

bool id_audit(Runner *runner, const GPtrArray *nodes, Store *store, const Scenario *scenario,
              bool lists_outcomes) {
  const bool results_are_read = lists_outcomes || scenario->serial ||
                                any_reads_results(&scenario->routines[TASK_INVARIANT]) ||
                                any_reads_results(&scenario->routines[TASK_REACHABLE]);
  g_autoptr(GHashTable) receivers = new_receivers(nodes);
  g_autoptr(GPtrArray) history = g_ptr_array_new();
  g_autoptr(GArray) bindings = g_array_new(FALSE, FALSE, sizeof(Binding));
  IdAudit audit = {runner, store, results_are_read, NULL, history, bindings, true, 0};
  for (int pass = 0; pass < 2; pass++, audit.only_counts = false) {
    for (guint i = 0; i < nodes->len; i++) {
      audit.root = nodes->pdata[i];
      if (audit.root->is_root && audit.root->call &&
          g_hash_table_contains(receivers, audit.root->task.routine) &&
          !audit_from(&audit, audit.root))
        return false;
    }
  }
  return true;
}
