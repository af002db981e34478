#include "sim/cli/arguments.h"

#include "sim/base/layout.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { LOG_WIDTH = 150 };

static void note_unknown_option(const char *word, const GOptionEntry *options, Problem *problem) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add(builder, "--help");
  for (; options->long_name; options++) {
    g_autofree char *name = g_strconcat("--", options->long_name, NULL);
    g_strv_builder_add(builder, name);
    if (options->arg != G_OPTION_ARG_NONE && word[1] && word[1] == options->short_name)
      problem_set(problem, "write '%s' with a space, as '%.2s %s'", word, word, word + 2);
  }
  g_auto(GStrv) known = g_strv_builder_end(builder);
  problem_unknown(problem, "option", word, (const char *const *)known);
}

/* Left to itself, GLib prints its ellipsis as a question mark in the C locale. */
static void print_help(const char *help) {
  g_autoptr(GString) text = g_string_new(help);
  g_string_replace(text, "[OPTION\u2026]", "[OPTION]...", 1);
  fputs(text->str, stdout);
}

GStrv arguments_parse(int argc, char **argv, const Usage *usage, const GOptionEntry *options,
                      Problem *problem) {
  g_autofree char *name = g_strconcat("riffle ", usage->command, NULL);
  g_set_prgname(name);
  g_set_print_handler(print_help);
  GStrv operands = NULL;
  const GOptionEntry rest[] = {
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands, NULL, usage->operands},
      {0}};
  g_autoptr(GOptionContext) context = g_option_context_new(NULL);
  g_option_context_set_summary(context, usage->summary);
  g_option_context_set_description(context, usage->afterword);
  g_option_context_add_main_entries(context, options, NULL);
  g_option_context_add_main_entries(context, rest, NULL);
  g_autoptr(GError) error = NULL;
  if (g_option_context_parse(context, &argc, &argv, &error))
    return operands ? operands : g_new0(char *, 1);
  if (g_error_matches(error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
    note_unknown_option(strchr(error->message, '-'), options, problem);
  problem_set(problem, "%s", error->message);
  return NULL;
}

Status arguments_refuse(const Problem *problem) {
  g_autofree char *text = problem_to_new_text(problem);
  g_autoptr(GString) line = g_string_new(NULL);
  layout_append(line, (TextStyle){0}, TINT_NONE, "%s\n", text);
  fputs(line->str, stderr);
  return STATUS_ERROR;
}

void arguments_warn(const char *file, const char *message) {
  g_autoptr(GString) line = g_string_new(NULL);
  layout_append(line, (TextStyle){0}, TINT_NONE, "%s: warning: %s\n", file, message);
  fputs(line->str, stderr);
}

void arguments_append_word(GString *command, const char *lead, const char *word) {
  const char *plain = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,:/@%";
  g_autofree char *quoted =
      *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word);
  g_string_append_printf(command, "%s%s", lead, quoted);
}

bool wants_colour(int descriptor) {
  const char *unwanted = g_getenv("NO_COLOR");
  return isatty(descriptor) && !(unwanted && *unwanted) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

int output_width(int descriptor) {
  struct winsize size = {0};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : LOG_WIDTH;
}
