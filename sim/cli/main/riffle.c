/* The riffle command. It hands the commands with heavy libraries to riffle-full. */
#include "sim/base/file.h"
#include "sim/cli/dispatch.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static Status hand_over(const char *parent, int argc, char **argv) {
  g_autofree char *program = file_beside_program_new("riffle-full");
  g_autoptr(GPtrArray) words = g_ptr_array_new();
  g_ptr_array_add(words, program_invocation_name);
  if (parent) g_ptr_array_add(words, (char *)parent);
  for (int i = 0; i <= argc; i++) g_ptr_array_add(words, argv[i]);
  execv(program, (char **)words->pdata);
  fprintf(stderr, "riffle: error: cannot run %s: %s\n", program, g_strerror(errno));
  return STATUS_ERROR;
}

static Status prove_rules(int argc, char **argv) {
  return hand_over("rules", argc, argv);
}

static Status run_on_server(int argc, char **argv) {
  return hand_over(NULL, argc, argv);
}

int main(int argc, char **argv) {
  return (int)dispatch(argc, argv, &(HeavyCommands){prove_rules, prove_rules, run_on_server});
}
