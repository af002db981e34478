#include "sim/cli/commands.h"

#include "rules/audit/audit.h"
#include "rules/audit/report.h"
#include "rules/diff/accepted.h"
#include "rules/diff/revision.h"
#include "rules/suite/project.h"
#include "sim/cli/arguments.h"
#include "sim/cli/prover.h"
#include "sim/report/ci/audit_results.h"
#include "sim/report/html/audit_page.h"

static const Usage USAGE = {
    "rules audit", "[FILE]",
    "Show who can do what on each path of Firestore rules, and find writes by signed-out callers,\n"
    "writes by strangers, and users who can promote themselves.\n"
    "With no FILE, audit the one that ./firebase.json names.",
    "Examples:\n"
    "  riffle rules audit firestore.rules\n"
    "  riffle rules audit --accept audit-accepted.json --markdown\n\n"
    "Exit status: 0 no finding, 1 a finding that is not accepted, 2 unusable input, 3 unknown."};

/* The file to audit. */
static char *parse(int argc, char **argv, ProverOptions *options, Problem *problem) {
  const GOptionEntry entries[] = {PROVER_OPTIONS(*options, "Pass the findings listed in this file"),
                                  {0}};
  g_auto(GStrv) operands = arguments_parse(argc, argv, &USAGE, entries, problem);
  if (!operands || !prover_options_check(options, problem)) return NULL;
  g_auto(GStrv) files = operands[0] ? g_strdupv(operands) : project_rules_files_new(problem);
  if (!files) return NULL;
  if (!files[1]) return g_strdup(files[0]);
  problem_set(problem, operands[0] ? "an audit takes one file"
                                   : "firebase.json names several rules files; name one to audit");
  return NULL;
}

Status command_rules_audit(int argc, char **argv) {
  g_auto(ProverOptions) options = PROVER_DEFAULTS;
  g_auto(Problem) problem = {0};
  g_autofree char *operand = parse(argc, argv, &options, &problem);
  if (!operand) return arguments_refuse(&problem);
  g_auto(Outputs) outputs = {0};
  if (!outputs_open(&outputs, &options.reports, options.json || options.markdown, &problem))
    return outputs_give_up(&outputs, &problem);
  g_autoptr(GString) excerpt = g_string_new(NULL);
  g_autoptr(Ruleset) file = prover_load(operand, &problem, excerpt);
  g_autoptr(json_t) accepted =
      file && options.accept ? accepted_load_new(options.accept, &problem) : NULL;
  if (!file || (options.accept && !accepted)) return prover_refuse(&outputs, &problem, excerpt);

  g_autoptr(json_t) report = rules_audit_new(file, prover_limits(&options));
  audit_accept(accepted, report);
  prover_print(report, &options, (ProverFormats){audit_append_text, audit_append_markdown});
  g_autofree char *path = outputs.results ? revision_working_path_new(operand) : NULL;
  if (outputs.results) results_add_audit(outputs.results, report, path);
  if (outputs.page) page_add_audit(outputs.page, report);
  return outputs_write(&outputs, audit_status(report));
}
