#include "sim/stores/postgres/expr/tests/support_grammar.h"

char *grammar_new_choice(GRand *random, const char *choices, const char *separator) {
  g_auto(GStrv) all = g_strsplit(choices, separator, -1);
  return g_strdup(all[g_rand_int_range(random, 0, (int)g_strv_length(all))]);
}
