#include "liveness.h"

static void append(DeviceList *list, size_t position) {
  list->positions[list->count++] = position;
}

void liveness_classify(const Device *devices, size_t count, riffle_time now, riffle_time silence,
                       Classified *classified) {
  for (size_t i = 0; i < count; i++) {
    const Device *device = &devices[i];
    if (!device->last_seen_at) continue;
    bool silent = now - device->last_seen_at->time > silence;
    if (silent && !device->has_open_outage) append(&classified->newly_down, i);
    if (!silent && (device->has_open_outage || device->alerting)) append(&classified->recovered, i);
  }
}
