/* A libFuzzer target. The input is a schedule, which is replayed on fuzz_schedule.lua. */
#include "sim/cli/worker.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autofree char *schedule = g_strndup((const char *)data, size);
  RunOptions options = {.isolation = -1, .search = {.replay = schedule}};
  WorkItem item = {.file = "sim/cli/tests/fuzz_schedule.lua", .name = "fuzz"};
  Heartbeat heartbeat = {0};
  SearchControl control = {.heartbeat = &heartbeat, .max_calls = 100};
  ScenarioWorker *worker = worker_new(&options, NULL, item.file, &control);
  g_autoptr(json_t) reply = worker_new_reply(worker, &item, &control);
  worker_free(worker);
  const char *verdict = json_text(json_object_get(reply, "report"), "verdict");
  g_assert(*verdict && !g_str_equal(verdict, "pass"));
  problem_clear(&control.problem);
  return 0;
}
