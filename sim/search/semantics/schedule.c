#include "sim/search/semantics/schedule.h"

#include <string.h>
#include <xxhash.h>

#define VERSION_PREFIX "v2-"
#define FORMAT_1_PREFIX "v1-"
#define REVERSED_IDS "@reversed"
#define UNFINISHED "..."

enum { MAX_MOVES = 1000000 };

static const char *const FAULT_WORDS[FAULT_KINDS] = {[FAULT_ABORT] = "abort",
                                                     [FAULT_LOST_REPLY] = "lost",
                                                     [FAULT_CRASH] = "crash",
                                                     [FAULT_REDELIVERY] = "again"};

GArray *moves_new(void) {
  return g_array_new(FALSE, FALSE, sizeof(Move));
}

size_t moves_count_switches(const GArray *moves) {
  size_t switches = 0;
  for (guint i = 1; i < moves->len; i++)
    switches += g_array_index(moves, Move, i).actor != g_array_index(moves, Move, i - 1).actor;
  return switches;
}

static char *heading_new(const char *scenario_name, bool format_1) {
  return g_strdup_printf("%s%06x", format_1 ? FORMAT_1_PREFIX : VERSION_PREFIX,
                         XXH32(scenario_name, strlen(scenario_name), 0) & 0xFFFFFF);
}

bool schedule_is_format_1(const char *text) {
  return g_str_has_prefix(text, FORMAT_1_PREFIX);
}

bool schedule_reverses_ids(const char *text) {
  return g_str_has_prefix(text + strcspn(text, ","), "," REVERSED_IDS);
}

bool schedule_is_for(const char *text, const char *scenario_name) {
  g_autofree char *heading = heading_new(scenario_name, schedule_is_format_1(text));
  return g_str_has_prefix(text, heading);
}

static char *actor_word_new(const System *system, uint32_t actor) {
  if (actor >= system->actor_count) return g_strdup_printf("+%zu", actor - system->actor_count + 1);
  const char *name = system->actor_slots[actor].name;
  return g_str_equal(name, UNFINISHED) ? g_strdup("%2E..") : g_uri_escape_string(name, "#", FALSE);
}

char *schedule_to_new_text(const System *system, const GArray *moves, bool unfinished) {
  g_autofree char *heading = heading_new(system->scenario->name, system->scenario->format_1);
  GString *text = g_string_new(heading);
  if (system->scenario->reversed_ids) g_string_append(text, "," REVERSED_IDS);
  for (guint i = 0, repeats = 0; i < moves->len; i += repeats) {
    const Move *move = &g_array_index(moves, Move, i);
    repeats = 1;
    while (i + repeats < moves->len && memcmp(move, move + repeats, sizeof *move) == 0) repeats++;
    g_autofree char *actor = actor_word_new(system, move->actor);
    g_string_append_printf(text, ",%s", actor);
    if (move->connection) g_string_append_printf(text, "@c%u", move->connection + 1);
    if (move->fault) g_string_append_printf(text, "@%s", FAULT_WORDS[move->fault]);
    if (move->branch) g_string_append_printf(text, "@%u", move->branch + 1);
    if (repeats > 1) g_string_append_printf(text, ":%u", repeats);
  }
  if (unfinished) g_string_append(text, "," UNFINISHED);
  return g_string_free(text, FALSE);
}

static bool parse_count(const char *digits, uint32_t *count) {
  guint64 number = 0;
  if (!g_ascii_string_to_unsigned(digits, 10, 1, MAX_MOVES, &number, NULL)) return false;
  *count = (uint32_t)number;
  return true;
}

static bool parse_actor(const System *system, const char *word, uint32_t *actor) {
  if (*word == '+' && parse_count(word + 1, actor)) {
    *actor += (uint32_t)system->actor_count - 1;
    return true;
  }
  g_autofree char *name = g_uri_unescape_string(word, NULL);
  for (*actor = 0; name && *actor < system->actor_count; ++*actor) {
    if (strcmp(name, system->actor_slots[*actor].name) == 0) return true;
  }
  return false;
}

static bool parse_choice(const char *word, Move *move) {
  for (Fault fault = FAULT_ABORT; fault < FAULT_KINDS; fault++) {
    if (strcmp(word, FAULT_WORDS[fault]) != 0) continue;
    move->fault = fault;
    return true;
  }
  uint32_t *number = *word == 'c' ? &move->connection : &move->branch;
  if (!parse_count(word + (*word == 'c'), number)) return false;
  --*number;
  return true;
}

static bool parse_moves(const System *system, const char *word, GArray *moves, Problem *problem) {
  g_auto(GStrv) halves = g_strsplit(word, ":", 2);
  g_auto(GStrv) parts = g_strsplit(*halves ? *halves : "", "@", -1);
  Move move = {0};
  uint32_t repeats = 1;
  bool formed = *parts && (!halves[1] || parse_count(halves[1], &repeats));
  for (size_t i = 1; formed && parts[i]; i++) formed = parse_choice(parts[i], &move);
  if (!formed) return problem_set(problem, "the schedule is malformed at '%s'", word);
  if (!parse_actor(system, *parts, &move.actor))
    return problem_set(problem, "the schedule no longer fits: there is no actor '%s'", *parts);
  if (moves->len + repeats > MAX_MOVES)
    return problem_set(problem, "the schedule is over the limit of %d steps", MAX_MOVES);
  while (repeats--) g_array_append_val(moves, move);
  return true;
}

GArray *schedule_parse_new(const System *system, const char *text, bool *unfinished,
                           Problem *problem) {
  if (!g_str_has_prefix(text, VERSION_PREFIX) && !schedule_is_format_1(text)) {
    problem_set(problem, "'%.40s' is not a schedule; one starts with '" VERSION_PREFIX "'", text);
    return NULL;
  }
  g_auto(GStrv) words = g_strsplit(text, ",", -1);
  g_autoptr(GArray) moves = moves_new();
  *unfinished = false;
  for (size_t i = 1; words[i]; i++) {
    if (i == 1 && strcmp(words[i], REVERSED_IDS) == 0) continue;
    *unfinished = !words[i + 1] && strcmp(words[i], UNFINISHED) == 0;
    if (!*unfinished && !parse_moves(system, words[i], moves, problem)) return NULL;
  }
  return g_steal_pointer(&moves);
}
