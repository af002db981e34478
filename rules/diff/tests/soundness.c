/* soundness CORPUS FIRST COUNT: checks the differ's proofs over seeded mutations. */
#include "rules/diff/tests/support_mutation.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_UNKNOWN_PERCENT = 2 };

int main(int argc, char **argv) {
  static const char *const NAMES[] = {"applications", "grammar", "hidden"};
  Corpus corpus = 0;
  while (argc == 4 && corpus < G_N_ELEMENTS(NAMES) && strcmp(argv[1], NAMES[corpus]) != 0) corpus++;
  if (argc != 4 || corpus == G_N_ELEMENTS(NAMES)) {
    fputs("usage: soundness applications|grammar|hidden FIRST COUNT\n", stderr);
    return 2;
  }
  g_autoptr(GString) log = g_string_new(NULL);
  Tally tally = mutation_run(corpus, strtoul(argv[2], NULL, 10), strtoul(argv[3], NULL, 10), log);
  printf("%s%s: %zu mutations, %zu proofs, %zu with an unknown answer\n"
         "%zu requests judged twice, %zu differently; %zu allowed ones held against %zu audits\n"
         "%zu against a proof\n",
         log->str, argv[1], tally.mutations, tally.proofs, tally.unknown, tally.requests,
         tally.differences, tally.audited, tally.audits, tally.contradictions);
  bool decisive =
      corpus != CORPUS_APPLICATIONS || tally.unknown * 100 < tally.mutations * MAX_UNKNOWN_PERCENT;
  return tally.contradictions == 0 && tally.differences > 0 && decisive ? 0 : 1;
}
