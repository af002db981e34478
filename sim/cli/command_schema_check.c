#include "sim/cli/commands.h"

#include "sim/base/migrations.h"
#include "sim/cli/arguments.h"
#include "sim/stores/postgres/check/check.h"

#include <stdio.h>

static const Usage USAGE = {
    "schema check", "FILE_OR_FOLDER...",
    "Load a PostgreSQL schema, and list all that a scenario on it could be refused for.\n"
    "A folder holds migrations. Several operands are loaded one after the other.",
    "Examples:\n"
    "  riffle schema check db/structure.sql\n"
    "  riffle schema check roles.sql supabase/migrations\n\n"
    "Exit status: 0 if nothing would be refused, 1 if something would, 2 if the SQL has errors."};

static bool load(SchemaCheck *check, char **operands, Problem *problem) {
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
  if (!*operands)
    problem_set(problem, "a file or folder is needed; try 'riffle schema check --help'");
  for (char **operand = operands; *operand && !problem->message; operand++)
    migrations_find(*operand, paths, problem);
  for (guint i = 0; i < paths->len && !problem->message; i++) {
    g_autofree char *text = migration_read_new(paths->pdata[i], problem);
    if (text) schema_check_load(check, paths->pdata[i], text);
  }
  return !problem->message;
}

Status command_schema_check(int argc, char **argv) {
  g_auto(Problem) problem = {0};
  g_auto(GStrv) operands =
      arguments_parse(argc, argv, &USAGE, (const GOptionEntry[]){{0}}, &problem);
  g_autoptr(SchemaCheck) check = schema_check_new();
  if (!operands || !load(check, operands, &problem)) return arguments_refuse(&problem);
  size_t unchecked = 0;
  const GArray *findings = schema_check_finish(check, &unchecked);
  size_t errors = 0;
  for (guint i = 0; i < findings->len; i++) {
    const SchemaFinding *finding = &g_array_index(findings, SchemaFinding, i);
    errors += finding->is_error;
    fprintf(finding->is_error ? stderr : stdout, "%s:%d: %s: %s\n", finding->file,
            MAX(finding->line, 1), finding->is_error ? "error" : "refused", finding->message);
    fflush(stdout);
  }
  size_t refusals = findings->len - errors;
  if (errors)
    printf("The schema has %zu error%s, and %zu refusal%s.\n", errors, errors == 1 ? "" : "s",
           refusals, refusals == 1 ? "" : "s");
  else if (refusals)
    printf("%zu refusal%s. Each ends a scenario only if one of its statements reaches it.\n",
           refusals, refusals == 1 ? "" : "s");
  else
    printf("The schema loads, and nothing %s would be refused.\n",
           unchecked ? "that was checked" : "in it");
  if (unchecked)
    printf("Not checked: %zu statement%s in functions, whose text or types are known only as they "
           "run.\n",
           unchecked, unchecked == 1 ? "" : "s");
  return errors ? STATUS_ERROR : refusals ? STATUS_FAIL : STATUS_PASS;
}
