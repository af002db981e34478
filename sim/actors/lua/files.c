/* The files that a scenario reads: text, JSON and folders of migrations. */
#include "sim/actors/lua/binding.h"
#include "sim/base/file.h"
#include "sim/base/migrations.h"
#include "sim/base/value_json.h"

#include <string.h>

enum { MAX_FILE_BYTES = 64 * 1024 * 1024 };

void push_file(lua_State *lua, const char *path) {
  SearchControl *control = host_of(lua)->control;
  GString *text = file_read_new(path, MAX_FILE_BYTES, &control->problem);
  if (text && memchr(text->str, 0, text->len))
    problem_set_at(&control->problem, path, 1, 0,
                   "the file is UTF-16 or not text; save it as UTF-8");
  if (text) {
    size_t skipped = g_str_has_prefix(text->str, FILE_BOM) ? strlen(FILE_BOM) : 0;
    lua_pushlstring(lua, text->str + skipped, text->len - skipped);
    g_string_free(text, TRUE);
  }
  if (!control_adopt_problem(control, path, 0)) unwind(lua);
}

/* Interns the text of a file, so that a problem with it as SQL can be placed in that file. */
static const char *remember_text(Host *host, const char *text, const char *path) {
  text = riffle_string(host->pool, text)->text;
  g_hash_table_insert(host->program.files_read, (void *)text, (void *)path);
  return text;
}

int read_text_file(lua_State *lua) {
  Host *host = host_of(lua);
  const char *path = path_beside(host, check_text(lua, 1, "a file's path"));
  push_file(lua, path);
  remember_text(host, luaL_gsub(lua, lua_tostring(lua, -1), "\r\n", "\n"), path);
  return 1;
}

static const riffle_value *parse_json(Host *host, const char *text, const char *path) {
  Problem *problem = &host->control->problem;
  json_error_t error;
  g_autoptr(json_t) json =
      json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &error);
  if (json) return value_from_json(host->pool, json, problem);
  problem_set_at(problem, path, error.line, error.column, "%s", error.text);
  return NULL;
}

int read_json_file(lua_State *lua) {
  Host *host = host_of(lua);
  const char *path = path_beside(host, check_text(lua, 1, "a file's path"));
  push_file(lua, path);
  const riffle_value *value = parse_json(host, lua_tostring(lua, -1), path);
  if (!control_adopt_problem(host->control, path, 0)) unwind(lua);
  push_value(lua, value);
  return 1;
}

/* The SQL of each migration as a list. No memory is held while it runs, as it may never return. */
static const riffle_value *read_migrations(Host *host, const char *folder) {
  Problem *problem = &host->control->problem;
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GPtrArray) texts = g_ptr_array_new();
  migrations_find(folder, paths, problem);
  for (guint i = 0; i < paths->len && !problem->message; i++) {
    const char *path = riffle_string(host->pool, paths->pdata[i])->text;
    g_autofree char *sql = migration_read_new(path, problem);
    if (sql)
      g_ptr_array_add(texts, (void *)riffle_string(host->pool, remember_text(host, sql, path)));
  }
  return riffle_list(host->pool, (const riffle_value *const *)texts->pdata, texts->len);
}

int run_migrations(lua_State *lua) {
  Host *host = host_of(lua);
  riffle_db *db = check_handle(lua);
  const char *folder = path_beside(host, check_text(lua, 2, "a folder of migrations"));
  const riffle_value *migrations = read_migrations(host, folder);
  if (!control_adopt_problem(host->control, folder, 0)) unwind(lua);
  for (size_t i = 0; i < migrations->length; i++) {
    if (!riffle_exec(db, migrations->items[i]->text, NULL, NULL)) return raise_store_error(lua, db);
  }
  return 0;
}
