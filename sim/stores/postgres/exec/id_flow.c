#include "sim/stores/postgres/exec/id_flow.h"

#include "sim/stores/postgres/engine/id_classes.h"
#include "sim/stores/postgres/expr/flow.h"

bool id_flow_is_followed(const PgExec *exec) {
  return exec->step->engine->ids && exec->step->store_step->role != STORE_SETUP;
}

static IdClass *class_of(IdClasses *classes, FlowUse *use) {
  use = flow_representative(use);
  if (!use->id_class) use->id_class = id_class_new(classes);
  return use->id_class;
}

static void note_sequence(PgExec *exec, IdClass *id_class, const riffle_value *name) {
  IdClasses *classes = exec->step->engine->ids;
  const Object *sequence = name ? names_find(exec->pool, exec->names, OBJECT_SEQUENCE,
                                             name_of_text(exec->pool, name->text))
                                : NULL;
  if (sequence)
    id_classes_merge(classes, id_class, id_class_of_sequence(classes, sequence->oid));
  else
    id_classes_expose_sequences(classes);
}

static void note_use(PgExec *exec, const Plan *plan, FlowUse *use) {
  IdClasses *classes = exec->step->engine->ids;
  IdClass *id_class = class_of(classes, use);
  if (use->looked_at || !use->accounted) id_classes_expose(classes, id_class);
  switch (use->kind) {
  case FLOW_COPY: break;
  case FLOW_COMPUTED: id_classes_expose(classes, id_class); break;
  case FLOW_CONSTANT: id_classes_admit(classes, id_class, use->name); break;
  case FLOW_COLUMN:
    id_classes_merge(classes, id_class, id_class_of_column(classes, use->name, use->index));
    break;
  case FLOW_SEQUENCE: note_sequence(exec, id_class, use->name); break;
  case FLOW_UUID: id_classes_merge(classes, id_class, id_class_of_uuids(classes)); break;
  case FLOW_PARAMETER:
    if (plan->flow.parameters)
      id_classes_merge(classes, id_class, plan->flow.parameters[use->index]);
    else
      id_classes_expose(classes, id_class);
  }
}

void id_flow_note_plan(PgExec *exec, Plan *plan) {
  if (plan->flow.noted || !id_flow_is_followed(exec)) return;
  plan->flow.noted = true;
  for (FlowUse *use = plan->flow.latest_use; use; use = use->older) note_use(exec, plan, use);
}

/* What the caller does with the ids that it gets is audited in the search. */
static void note_first_call(PgExec *exec, Plan *plan) {
  IdClasses *classes = exec->step->engine->ids;
  plan->flow.parameters = ARENA_NEW(plan->arena, IdClass *, plan->parameter_count);
  for (size_t i = 0; i < plan->parameter_count; i++)
    plan->flow.parameters[i] = id_class_new(classes);
  const PlanQuery *root = plan->root;
  for (size_t i = 0; root->outputs && i < root->count; i++) {
    if (!root->outputs[i]) continue;
    root->outputs[i]->accounted = true;
    id_classes_hand_over(class_of(classes, root->outputs[i]));
  }
  id_flow_note_plan(exec, plan);
}

void id_flow_note_call(PgExec *exec, Plan *plan, const riffle_value *given,
                       const Datum *parameters) {
  if (!id_flow_is_followed(exec)) return;
  IdClasses *classes = exec->step->engine->ids;
  if (!plan->flow.noted) note_first_call(exec, plan);
  for (size_t i = 0; i < plan->parameter_count; i++) {
    const PgType *type = plan->parameter_types[i];
    if (type && flow_follows(type) && !exec_failed(exec))
      id_classes_admit(classes, plan->flow.parameters[i], parameters[i]);
    else
      id_classes_expose_within(classes, riffle_item(given, i));
  }
}

void id_flow_note_order(PgExec *exec, const Plan *plan, const Table *table) {
  if (!id_flow_is_followed(exec)) return;
  IdClasses *classes = exec->step->engine->ids;
  if (!plan) {
    id_classes_expose_order(classes, table);
    return;
  }
  for (guint i = 0; i < plan->sources->len; i++) {
    const Source *source = plan->sources->pdata[i];
    if (source->table) id_classes_expose_order(classes, source->table);
  }
  /* Groups, and the values of IN, come sorted. */
  for (FlowUse *use = plan->flow.latest_use; use; use = use->older) {
    if (use->sorts) id_classes_expose(classes, class_of(classes, use));
  }
}
