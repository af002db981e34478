#include "sim/stores/firestore/access.h"

#include "rules/eval/judge.h"

static const riffle_value *fetch(void *context, const riffle_value *path) {
  const FirestoreStep *move = context;
  move_note_document(move, path, ACCESS_READ);
  WriteTarget target = {.path = path, .collection = path_parent(move->pool, path)};
  return database_get(&move->database, &target);
}

static RulesVerdict judge(const RulesRequest *request, const FirestoreCall *call) {
  if (call->op == RIFFLE_OP_SELECT) return rules_judge_list(request, &call->selection.query);
  RulesVerdict verdict = RULES_ALLOW;
  if (call->write_count > 0) verdict = rules_judge_writes(request, call->writes, call->write_count);
  for (size_t i = 0; verdict == RULES_ALLOW && i < call->target_count; i++) {
    const WriteTarget *target = &call->targets[i];
    if (call_reads(call))
      verdict = rules_judge_get(request, target->path);
    else if (target->write_count == 0)
      verdict = rules_judge_verify(request, target->path);
  }
  return verdict;
}

bool access_granted(FirestoreStep *move) {
  if (!move->call->auth) return true;
  g_assert(move->call->op != RIFFLE_OP_LIST);
  const Enforcement *enforced = &move->model->enforced;
  RulesRequest request = {.ruleset = enforced->ruleset,
                          .pool = move->pool,
                          .auth = move->call->auth,
                          .time = move->time,
                          .fetch = fetch,
                          .context = move,
                          .coverage = enforced->coverage,
                          .explanation = enforced->explanations,
                          .database = enforced->database};
  RulesVerdict verdict = judge(&request, move->call);
  if (verdict == RULES_ALLOW) return true;
  if (move->step->fault != STORE_NO_FAULT) return false;

  g_autoptr(GString) explanation = g_string_new(NULL);
  request.coverage = NULL;
  request.explanation = explanation;
  judge(&request, move->call);
  const char *reason = g_strchomp(explanation->str);
  if (verdict == RULES_INCONCLUSIVE)
    return problem_set(move->step->problem, "the rules reached no verdict on this call:\n%s",
                       reason);
  move_answer(move, call_failure(move->pool, "PERMISSION_DENIED",
                                 "Missing or insufficient permissions.\n%s", reason));
  return false;
}
