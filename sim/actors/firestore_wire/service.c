#include "sim/actors/firestore_wire/service.h"

#include "sim/actors/firestore_wire/calls.h"
#include "sim/client/retry.h"

static void free_ask(void *item) {
  Ask *ask = item;
  if (ask->rpc) rpc_unref(ask->rpc);
  g_free(ask);
}

static void free_lane(void *item) {
  Lane *lane = item;
  g_queue_clear_full(&lane->asks, free_ask);
  g_free(lane);
}

void service_open(ApiService *service) {
  service->lanes = g_ptr_array_new();
  service->unsettled = g_ptr_array_new_with_free_func((GDestroyNotify)rpc_unref);
}

void service_close(ApiService *service) {
  g_ptr_array_unref(service->unsettled);
  g_ptr_array_set_free_func(service->lanes, free_lane);
  g_ptr_array_unref(service->lanes);
}

Lane *service_add_lane(ApiService *service, const riffle_value *database) {
  Lane *lane = g_new0(Lane, 1);
  lane->database = database;
  g_ptr_array_add(service->lanes, lane);
  return lane;
}

void lane_add(Lane *lane, Ask ask) {
  if (ask.rpc) rpc_ref(ask.rpc);
  ask.request.transactional = lane->id != NULL;
  g_queue_push_tail(&lane->asks, g_memdup2(&ask, sizeof ask));
}

const riffle_request *lane_request(const Lane *lane) {
  return lane->asks.head ? &((const Ask *)lane->asks.head->data)->request : NULL;
}

bool lane_is_listening(const Lane *lane) {
  const riffle_request *request = lane_request(lane);
  return request && riffle_find(request->argument, "unlike");
}

bool lane_is_spent(const Lane *lane) {
  return !lane_request(lane) && !lane->open && !lane->kept;
}

void lane_withdraw(Lane *lane) {
  g_assert(lane_is_listening(lane));
  free_ask(g_queue_pop_head(&lane->asks));
}

void lane_abandon(Lane *lane) {
  if (!lane->open) return;
  lane->open = false;
  lane_add(lane, (Ask){.request.op = RIFFLE_OP_ROLLBACK});
}

void lane_answer(ApiService *service, Lane *lane, riffle_answer answer) {
  Ask *ask = g_queue_pop_head(&lane->asks);
  g_assert(ask);
  const riffle_op op = ask->request.op;
  const bool retries =
      client_retries(CLIENT_FIRESTORE_SERVER, riffle_as_string(answer.code, NULL), "");
  if (op == RIFFLE_OP_COMMIT || op == RIFFLE_OP_ROLLBACK)
    lane->kept = ask->request.may_retry && (retries || op == RIFFLE_OP_ROLLBACK);
  else
    lane->failed |= retries && service->foresees_retries;
  /* The client never learns the id, so it cannot roll back. */
  if (ask->begins && answer.code) lane_abandon(lane);
  if (ask->rpc) rpc_resume(ask->rpc, ask, answer);
  free_ask(ask);
}

void service_settle(ApiService *service) {
  for (guint i = 0; i < service->unsettled->len; i++) listen_settle(service->unsettled->pdata[i]);
  g_ptr_array_set_size(service->unsettled, 0);
  GPtrArray *lanes = service->lanes;
  guint count = 0;
  for (guint i = 0; i < lanes->len; i++) {
    Lane *lane = lanes->pdata[i];
    if (!lane_is_spent(lane))
      lanes->pdata[count++] = lane;
    else
      free_lane(lane);
  }
  g_ptr_array_set_size(lanes, (int)count);
}

riffle_time service_tick(ApiService *service) {
  service->clock = MAX(service->clock + 1, service->now);
  return service->clock;
}
