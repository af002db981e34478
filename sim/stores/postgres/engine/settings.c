#include "sim/stores/postgres/engine/settings.h"

#include "sim/stores/postgres/catalog/privileges.h"

#include <math.h>
#include <string.h>

static const char *const LEVELS[] = {[ISOLATION_READ_COMMITTED] = "read committed",
                                     [ISOLATION_REPEATABLE_READ] = "repeatable read",
                                     [ISOLATION_SERIALIZABLE] = "serializable"};

static const char TRUE_WORDS[] = "|on|true|yes|1|t|";
static const char FALSE_WORDS[] = "|off|false|no|0|f|";

typedef struct Setting {
  const char *name; /* a pattern */
  const char *initial;
  const char *allowed; /* the values that riffle models, between bars; NULL for any */
} Setting;

static const Setting SETTINGS[] = {
    {"search_path", "\"$user\", public", NULL},
    {"lock_timeout", "0", NULL},
    {"statement_timeout", "0", NULL},
    {"idle_in_transaction_session_timeout", "0", NULL},
    {"idle_session_timeout", "0", NULL},
    {"default_transaction_isolation", NULL, NULL},
    {"default_transaction_read_only", "off", NULL},
    {"role", "none", NULL},
    {"session_authorization", SUPERUSER_NAME, NULL},
    {"row_security", "on", NULL},
    {"transaction_deferrable", "off", NULL},
    {"default_transaction_deferrable", "off", NULL},
    /* Another value of these would change results. */
    {"timezone", "UTC", "|utc|etc/utc|gmt|0|+00:00|"},
    {"datestyle", "ISO, MDY", "|iso|iso, mdy|"},
    {"intervalstyle", "postgres", "|postgres|"},
    {"bytea_output", "hex", "|hex|"},
    {"client_encoding", "UTF8", "|utf8|utf-8|"},
    {"standard_conforming_strings", "on", TRUE_WORDS},
    {"session_replication_role", "origin", "|origin|replica|local|"},
    {"transaction_timeout", "0", "|0|"},
    {"default_with_oids", "off", FALSE_WORDS},
    /* Nothing can change these. */
    {"server_version", "15.0", "|"},
    {"server_version_num", "150000", "|"},
    {"server_encoding", "UTF8", "|"},
    {"integer_datetimes", "on", "|"},
    {"max_identifier_length", "63", "|"},
    {"max_connections", "100", "|"},
    {"in_hot_standby", "off", "|"},
    /* These concern logs, storage, speed, or features that are refused anyway. */
    {"application_name", "", NULL},
    {"extra_float_digits", "1", "|1|2|3|"},
    {"check_function_bodies", "on", NULL},
    {"client_min_messages", "notice", NULL},
    {"constraint_exclusion", "partition", NULL},
    {"cpu_*_cost", "0.01", NULL},
    {"cursor_tuple_fraction", "0.1", NULL},
    {"deadlock_timeout", "1s", NULL},
    {"default_statistics_target", "100", NULL},
    {"effective_*", "1", NULL},
    {"from_collapse_limit", "8", NULL},
    {"geqo*", "on", NULL},
    {"hash_mem_multiplier", "2", NULL},
    {"jit_*", "on", NULL},
    {"join_collapse_limit", "8", NULL},
    {"log_*", "off", NULL},
    {"max_parallel_maintenance_workers", "2", NULL},
    {"min_parallel_*", "0", NULL},
    {"parallel_*", "0", NULL},
    {"seq_page_cost", "1", NULL},
    {"temp_buffers", "8MB", NULL},
    {"default_table_access_method", "heap", NULL},
    {"default_tablespace", "", NULL},
    {"default_text_search_config", "pg_catalog.english", NULL},
    {"default_toast_compression", "pglz", NULL},
    {"enable_*", "on", NULL},
    {"escape_string_warning", "on", NULL},
    {"jit", "on", NULL},
    {"maintenance_work_mem", "64MB", NULL},
    {"max_parallel_workers_per_gather", "2", NULL},
    {"plan_cache_mode", "auto", NULL},
    {"random_page_cost", "4", NULL},
    {"synchronous_commit", "on", NULL},
    {"work_mem", "4MB", NULL},
    {"xmloption", "content", NULL},
    /* An application's own. */
    {"*.*", NULL, NULL},
};

/* The local setting that holds the owner of the SECURITY DEFINER function that is running. */
static const char DEFINER[] = "security definer";

static const Setting *find_setting(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(SETTINGS); i++) {
    if (g_pattern_match_simple(SETTINGS[i].name, name)) return &SETTINGS[i];
  }
  return NULL;
}

static bool is_among(const char *value, const char *words) {
  g_autofree char *word = g_strdup_printf("|%s|", value);
  return strcasestr(words, word);
}

/* The value that this connection or the database has given a setting, or NULL. */
static const char *changed_value(const PgStep *step, const char *name) {
  const TransactionWork *work = &step->self.transaction.work;
  if (!work->local_settings && !work->settings && !step->self.settings &&
      !step->database.catalog->settings)
    return NULL;
  const Tree *layers[] = {work->local_settings, work->settings, step->self.settings};
  for (size_t i = 0; i < G_N_ELEMENTS(layers); i++) {
    const riffle_value *value =
        layers[i] ? tree_get(layers[i], riffle_string(step->pool, name)) : NULL;
    if (value == riffle_null()) break;
    if (value) return value->text;
  }
  /* The setup's connection is older than any ALTER DATABASE. */
  const Tree *initial =
      step->store_step->role == STORE_SETUP ? NULL : step->database.catalog->settings;
  return initial ? riffle_as_string(tree_get(initial, riffle_string(step->pool, name)), NULL)
                 : NULL;
}

static bool parse_level(const char *value, Isolation *level) {
  if (g_ascii_strcasecmp(value, "read uncommitted") == 0) value = LEVELS[ISOLATION_READ_COMMITTED];
  for (Isolation known = 0; known < G_N_ELEMENTS(LEVELS); known++) {
    if (g_ascii_strcasecmp(value, LEVELS[known]) != 0) continue;
    *level = known;
    return true;
  }
  return false;
}

static const struct {
  const char *name;
  double milliseconds;
} UNITS[] = {{"d", 86400000}, {"h", 3600000}, {"min", 60000}, {"s", 1000},
             {"ms", 1},       {"", 1},        {"us", 0.001}};

static bool is_duration(const char *name) {
  return g_str_has_suffix(name, "_timeout") && !strchr(name, '.');
}

/* Negative if it is not a duration. */
static double milliseconds_of(const char *value) {
  char *unit = NULL;
  double number = g_ascii_strtod(value, &unit);
  for (size_t i = 0; unit > value && i < G_N_ELEMENTS(UNITS); i++) {
    double total = rint(number * UNITS[i].milliseconds);
    if (g_str_equal(unit + strspn(unit, " "), UNITS[i].name) && total <= INT32_MAX) return total;
  }
  return -1;
}

/* As SHOW gives it: in the largest unit that divides it. */
static const char *duration_text(riffle_pool *pool, const char *value) {
  double total = milliseconds_of(value);
  size_t i = 0;
  while (fmod(total, UNITS[i].milliseconds) != 0) i++;
  return total == 0
             ? "0"
             : riffle_format(pool, "%.0f%s", total / UNITS[i].milliseconds, UNITS[i].name)->text;
}

static bool is_valid(const char *name, const char *value) {
  Isolation level = ISOLATION_READ_COMMITTED;
  if (g_str_has_suffix(name, "transaction_isolation")) return parse_level(value, &level);
  if (g_str_has_suffix(name, "transaction_read_only") ||
      g_str_has_suffix(name, "transaction_deferrable"))
    return is_among(value, TRUE_WORDS) || is_among(value, FALSE_WORDS);
  return !is_duration(name) || milliseconds_of(value) >= 0;
}

static void set_isolation(PgStep *step, const char *value) {
  Transaction *transaction = &step->self.transaction;
  Isolation level = settings_default_isolation(step);
  if (value) parse_level(value, &level);
  if (step->alone || level == transaction->isolation) return;
  if (transaction->queried)
    step_fail(step, "25001", "SET TRANSACTION ISOLATION LEVEL must be called before any query");
  else if (transaction->savepoints)
    step_fail(step, "25001",
              "SET TRANSACTION ISOLATION LEVEL must not be called in a subtransaction");
  else
    transaction->isolation = (uint16_t)level;
}

static void set_read_only(PgStep *step, const char *value) {
  Transaction *transaction = &step->self.transaction;
  bool read_only = value && is_among(value, TRUE_WORDS);
  if (!read_only && transaction->work.read_only &&
      (transaction->queried || transaction->savepoints))
    step_fail(step, "25001", "transaction read-write mode must be set before any query");
  else
    transaction->work.read_only = read_only;
}

static void store_value(PgStep *step, const char *name, const char *value, bool local) {
  riffle_pool *pool = step->pool;
  TransactionWork *work = &step->self.transaction.work;
  const riffle_value *key = riffle_string(pool, name);
  const riffle_value *entry =
      value || strchr(name, '.') ? riffle_string(pool, value ? value : "") : riffle_null();
  work->local_settings = tree_put(pool, work->local_settings, key, local ? entry : NULL);
  if (!local) work->settings = tree_put(pool, work->settings, key, entry);
}

static Role session_user(const PgStep *step) {
  const char *name = changed_value(step, "session_authorization");
  return name ? role_named(step->pool, name) : NULL;
}

static void set_user(PgStep *step, const char *name, const char *value, bool local) {
  bool is_role = g_str_equal(name, "role");
  if (is_role && g_strcmp0(value, "none") == 0) value = NULL;
  Role role = value ? role_named(step->pool, value) : NULL;
  const Catalog *catalog = step->database.catalog;
  if (changed_value(step, DEFINER))
    step_fail(step, "42501", "cannot set parameter \"%s\" within security-definer function", name);
  else if (!role_exists(catalog, role))
    step_fail(step, "22023", "role \"%s\" does not exist", value);
  else if (is_role && value && !role_is_member(catalog, session_user(step), role, false))
    step_fail(step, "42501", "permission denied to set role \"%s\"", value);
  else
    store_value(step, name, value, local);
  if (!is_role && step->halt == HALT_NONE) store_value(step, "role", NULL, local);
}

static bool may_set(const PgStep *step, const char *name) {
  if (!g_str_equal(name, "session_replication_role")) return true;
  const Object parameter = parameter_object(step->pool, name);
  return role_may(step->database.catalog, settings_role(step), PRIVILEGE_SET, &parameter, NO_SLOT);
}

void settings_set(PgStep *step, const char *name, const char *value, bool local) {
  g_autofree char *folded = g_ascii_strdown(name, -1);
  const Setting *setting = find_setting(folded);
  if (value && !is_valid(folded, value)) {
    step_fail(step, "22023", "invalid value for parameter \"%s\": \"%s\"", name, value);
    return;
  }
  if (value && is_duration(folded)) {
    value = duration_text(step->pool, value);
    if (*value != '0' && !step->alone) step->engine->reliance |= RELIES_ON_INSTANT_STATEMENTS;
  }
  /* An application's own setting, once it has been named, is empty and never again missing. */
  if (strchr(name, '.') && !changed_value(step, folded))
    step->self.settings =
        tree_put(step->pool, step->self.settings, riffle_string(step->pool, folded),
                 riffle_string(step->pool, ""));
  if (g_str_equal(folded, "transaction_isolation"))
    set_isolation(step, value);
  else if (g_str_equal(folded, "transaction_read_only"))
    set_read_only(step, value);
  else if (g_str_equal(folded, "role") || g_str_equal(folded, "session_authorization"))
    set_user(step, folded, value, local);
  else if (!setting)
    step_refuse(step, "the setting %s", name);
  else if (!may_set(step, folded))
    step_fail(step, "42501", "permission denied to set parameter \"%s\"", name);
  else if (value && setting->allowed && !is_among(value, setting->allowed))
    step_refuse(step, "the setting %s = %s", name, value);
  else
    store_value(step, folded, value, local);
}

static void append_value(GString *text, const Node *node, bool is_identifier) {
  if (NODE_IS(node, TYPE_CAST)) node = node->type_cast->arg;
  if (node_text(node)) {
    g_string_append(text, node_text(node));
    return;
  }
  const PgQuery__AConst *value = node->a_const;
  if (value->val_case == PG_QUERY__A__CONST__VAL_IVAL)
    g_string_append_printf(text, "%d", value->ival->ival);
  else if (value->val_case == PG_QUERY__A__CONST__VAL_FVAL)
    g_string_append(text, value->fval->fval);
  else if (is_identifier)
    identifier_append(text, value->sval->sval);
  else
    g_string_append(text, value->sval->sval);
}

const riffle_value *settings_written_value(riffle_pool *pool, const char *name, Node *const *values,
                                           size_t count) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (size_t i = 0; i < count; i++) {
    if (i) g_string_append(text, ", ");
    append_value(text, values[i], g_str_equal(name, "search_path"));
  }
  return riffle_string(pool, text->str);
}

void settings_set_written(PgStep *step, const char *name, Node *const *values, size_t count,
                          bool local) {
  settings_set(step, name,
               count ? settings_written_value(step->pool, name, values, count)->text : NULL, local);
}

static bool reset(void *step, const riffle_value *name, G_GNUC_UNUSED const void *value) {
  static const char *const KEPT[] = {"role", "session_authorization", DEFINER, NULL};
  if (!g_strv_contains(KEPT, name->text)) store_value(step, name->text, NULL, false);
  return true;
}

void settings_reset_all(PgStep *step) {
  const TransactionWork *work = &step->self.transaction.work;
  const Tree *layers[] = {work->local_settings, work->settings, step->self.settings};
  for (size_t i = 0; i < G_N_ELEMENTS(layers); i++) tree_each(layers[i], NULL, reset, step);
}

static bool keep(void *context, const riffle_value *name, const void *value) {
  PgStep *step = context;
  step->self.settings =
      tree_put(step->pool, step->self.settings, name, value == riffle_null() ? NULL : value);
  return true;
}

void settings_commit(PgStep *step) {
  tree_each(step->self.transaction.work.settings, NULL, keep, step);
}

Isolation settings_default_isolation(const PgStep *step) {
  if (step->alone) return ISOLATION_READ_COMMITTED;
  Isolation level = step->engine->options.isolation;
  const char *value = changed_value(step, "default_transaction_isolation");
  if (value) parse_level(value, &level);
  return level;
}

bool settings_default_read_only(const PgStep *step) {
  const char *value = changed_value(step, "default_transaction_read_only");
  return value && is_among(value, TRUE_WORDS);
}

bool settings_deferrable(const PgStep *step) {
  const char *value = changed_value(step, "transaction_deferrable");
  if (!value) value = changed_value(step, "default_transaction_deferrable");
  return value && is_among(value, TRUE_WORDS);
}

const riffle_value *settings_search_path(const PgStep *step) {
  /* pg_dump empties the path, and the setup that loaded its file then goes on with plain names. */
  const char *value = changed_value(step, "search_path");
  return value && !is_among(value, "||\"\"|") ? identifiers_split(step->pool, value, ',') : NULL;
}

Role settings_role(const PgStep *step) {
  const char *name = changed_value(step, DEFINER);
  if (!name) name = changed_value(step, "role");
  return name ? role_named(step->pool, name) : session_user(step);
}

bool settings_is_replica(const PgStep *step) {
  const char *value = changed_value(step, "session_replication_role");
  return value && is_among(value, "|replica|");
}

bool settings_forbid_policies(const PgStep *step) {
  const char *value = changed_value(step, "row_security");
  return value && settings_is_off(value);
}

bool settings_is_off(const char *value) {
  return is_among(value, FALSE_WORDS);
}

const PgTimeout *settings_timeout(const PgStep *step) {
  static const PgTimeout TIMEOUTS[] = {
      {"lock_timeout", "55P03", "canceling statement due to lock timeout"},
      {"statement_timeout", "57014", "canceling statement due to statement timeout"}};
  if (step->engine->options.assume & ASSUME_PATIENT_LOCKS) return NULL;
  const PgTimeout *first = NULL;
  double shortest = INFINITY;
  /* The statement's timer starts before the lock's, so it wins a draw. */
  for (size_t i = 0; i < G_N_ELEMENTS(TIMEOUTS); i++) {
    const char *value = changed_value(step, TIMEOUTS[i].setting);
    const double limit = value ? milliseconds_of(value) : 0;
    if (limit == 0 || limit > shortest) continue;
    first = &TIMEOUTS[i];
    shortest = limit;
  }
  return first;
}

const void *effect_set_config(PgStep *step, const Effect *effect) {
  const riffle_value *name = effect->subject;
  settings_set(step, name->text, riffle_as_string(effect->value, NULL),
               !(effect->flags & EFFECT_LASTING));
  return NULL;
}

const void *effect_override_setting(PgStep *step, const Effect *effect) {
  const riffle_value *name = effect->subject ? effect->subject : riffle_string(step->pool, DEFINER);
  const void *before = tree_get(step->self.transaction.work.local_settings, name);
  if (effect->subject)
    settings_set(step, name->text, effect->value->text, true);
  else
    store_value(step, DEFINER, effect->value->text, true);
  return before;
}

const void *effect_restore_setting(PgStep *step, const Effect *effect) {
  const riffle_value *name = effect->subject ? effect->subject : riffle_string(step->pool, DEFINER);
  const Tree **local = &step->self.transaction.work.local_settings;
  /* A plain SET inside the function has removed the local value, and outlasts the call. */
  if (tree_get(*local, name)) *local = tree_put(step->pool, *local, name, effect->value);
  return NULL;
}

static const char *current_value(const PgStep *step, const char *name) {
  const Transaction *transaction = &step->self.transaction;
  if (g_str_equal(name, "transaction_isolation")) return LEVELS[transaction->isolation];
  if (g_str_equal(name, "transaction_read_only")) return transaction->work.read_only ? "on" : "off";
  if (g_str_equal(name, "default_transaction_isolation"))
    return LEVELS[settings_default_isolation(step)];
  const char *value = changed_value(step, name);
  const Setting *setting = find_setting(name);
  return value || !setting ? value : setting->initial;
}

const void *effect_current_setting(PgStep *step, const Effect *effect) {
  g_autofree char *name = g_ascii_strdown(((const riffle_value *)effect->subject)->text, -1);
  const char *value = current_value(step, name);
  if (!value && !find_setting(name)) return step_refuse(step, "the setting %s", name);
  return value ? riffle_string(step->pool, value) : NULL;
}
