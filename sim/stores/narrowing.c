#include "sim/stores/narrowing.h"

#include <stddef.h>

const char *const NARROWING_NAMES[] = {"key order", "simple plans",  "frozen clock",
                                       "one draw",  "patient locks", NULL};
