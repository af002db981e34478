#include "document_file.h"

#include "json_file.h"

#include <sqlite3.h>
#include <string.h>

/* The application id spells "Lant". */
enum { APPLICATION_ID = 0x4C616E74, FORMAT_VERSION = 1, BUSY_MILLISECONDS = 1000, ID_LENGTH = 20 };

static const char SCHEMA[] =
    "CREATE TABLE documents (path TEXT PRIMARY KEY, fields TEXT NOT NULL);"
    "CREATE INDEX documents_by_wave ON documents (json_extract(fields, '$.waveId'));"
    "PRAGMA application_id = %d; PRAGMA user_version = %d";
static const char READ_FORMAT[] = "SELECT application_id, user_version, schema_version FROM"
                                  " pragma_application_id, pragma_user_version,"
                                  " pragma_schema_version";
static const char SELECT_EQUAL[] =
    "SELECT path, fields FROM documents WHERE json_extract(fields, '$.%q') = %Q"
    " AND rtrim(path, replace(path, '/', '')) = '%q/' ORDER BY path";

struct DocumentFile {
  sqlite3 *sqlite;
  riffle_pool *pool;    /* of the handle being served */
  riffle_answer answer; /* to the request being served */
};

static bool fail(DocumentFile *file, const char *code, const char *message) {
  file->answer = (riffle_answer){.code = riffle_string(file->pool, code),
                                 .message = riffle_string(file->pool, message)};
  return false;
}

/* Appends each row to a JSON array, as an array of its columns' text. */
static int collect_row(void *rows, int count, char **columns, G_GNUC_UNUSED char **names) {
  json_t *row = json_array();
  for (int i = 0; i < count; i++) json_array_append_new(row, text_to_new_json(columns[i]));
  return json_array_append_new(rows, row);
}

static const char *cell(const json_t *rows, size_t row, size_t column) {
  return json_string_value(json_array_get(json_array_get(rows, row), column));
}

/* Runs SQL made by sqlite3_mprintf, whose %q and %Q quote their text. `rows` may be NULL. */
static bool run(DocumentFile *file, json_t *rows, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *sql = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  int status = sqlite3_exec(file->sqlite, sql, rows ? collect_row : NULL, rows, NULL);
  sqlite3_free(sql);
  return status == SQLITE_OK || fail(file, "UNAVAILABLE", sqlite3_errmsg(file->sqlite));
}

static bool begin(DocumentFile *file) {
  return !sqlite3_get_autocommit(file->sqlite) || run(file, NULL, "BEGIN IMMEDIATE");
}

/* It fails only where there is nothing to roll back. */
static void roll_back(DocumentFile *file) {
  sqlite3_exec(file->sqlite, "ROLLBACK", NULL, NULL, NULL);
}

static bool decode(DocumentFile *file, const char *text, const riffle_value **fields) {
  g_auto(Problem) problem = {0};
  g_autoptr(json_t) json = json_loads(text, JSON_ALLOW_NUL, NULL);
  *fields = json ? value_from_json(file->pool, json, &problem) : NULL;
  return riffle_is(*fields, RIFFLE_MAP) || fail(file, "DATA_LOSS", "a stored document is damaged");
}

static bool read_document(DocumentFile *file, const char *path, const riffle_value **fields) {
  g_autoptr(json_t) rows = json_array();
  *fields = NULL;
  if (!run(file, rows, "SELECT fields FROM documents WHERE path = %Q", path)) return false;
  return json_array_size(rows) == 0 || decode(file, cell(rows, 0, 0), fields);
}

static bool select_documents(DocumentFile *file, const char *collection,
                             const riffle_value *query) {
  riffle_pool *pool = file->pool;
  const riffle_value *filter = riffle_item(riffle_find(query, "where"), 0);
  const char *field = riffle_as_string(riffle_item(filter, 0), "");
  const char *wanted = riffle_as_string(riffle_item(filter, 2), "");
  const riffle_value *supported = RIFFLE_LIST_OF(
      pool, riffle_string(pool, field), riffle_string(pool, "=="), riffle_string(pool, wanted));
  if (query != RIFFLE_MAP_OF(pool, {"where", RIFFLE_LIST_OF(pool, supported)}))
    return fail(file, "UNIMPLEMENTED", "a query must be one == on a string");

  g_autoptr(json_t) rows = json_array();
  if (!run(file, rows, SELECT_EQUAL, field, wanted, collection)) return false;
  size_t count = json_array_size(rows);
  g_autofree const riffle_value **found = g_malloc_n(count, sizeof *found);
  for (size_t i = 0; i < count; i++) {
    const char *path = cell(rows, i, 0);
    const riffle_value *fields = NULL;
    if (!decode(file, cell(rows, i, 1), &fields)) return false;
    found[i] = RIFFLE_MAP_OF(pool, {"id", riffle_string(pool, strrchr(path, '/') + 1)},
                             {"path", riffle_string(pool, path)}, {"data", fields});
  }
  file->answer.value = riffle_list(pool, found, count);
  return true;
}

static bool apply_write(DocumentFile *file, const riffle_value *write) {
  int64_t kind = write->items[0]->integer;
  const char *path = write->items[1]->text;
  const riffle_value *data = write->items[2];
  const riffle_value *old = NULL;
  if (kind == RIFFLE_MERGE || kind == RIFFLE_DELETE)
    return fail(file, "UNIMPLEMENTED", "a write must be a create, a set or an update");
  if (kind != RIFFLE_SET && !read_document(file, path, &old)) return false;
  if (kind == RIFFLE_CREATE && old) return fail(file, "ALREADY_EXISTS", path);
  if (kind == RIFFLE_UPDATE && !old) return fail(file, "NOT_FOUND", path);

  g_autoptr(json_t) fields = old ? value_to_new_json(old) : json_object();
  json_object_update_new(fields, value_to_new_json(data));
  g_autofree char *text = json_dumps(fields, JSON_COMPACT | JSON_SORT_KEYS);
  return run(file, NULL, "REPLACE INTO documents VALUES (%Q, %Q)", path, text);
}

static void commit(DocumentFile *file, const riffle_value *writes) {
  bool done = begin(file);
  for (size_t i = 0; done && i < writes->length; i++) done = apply_write(file, writes->items[i]);
  if (!done || !run(file, NULL, "COMMIT")) roll_back(file);
}

static const riffle_value *random_id(riffle_pool *pool) {
  static const char ALPHABET[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS;
  char id[ID_LENGTH];
  for (size_t i = 0; i < ID_LENGTH; i++)
    id[i] = ALPHABET[g_random_int_range(0, sizeof ALPHABET - 1)];
  return riffle_text(pool, RIFFLE_STRING, id, ID_LENGTH);
}

static riffle_answer serve(void *context, const riffle_request *request) {
  DocumentFile *file = context;
  const riffle_value **value = &file->answer.value;
  file->answer = (riffle_answer){0};
  bool reads = request->op == RIFFLE_OP_GET || request->op == RIFFLE_OP_SELECT;
  if (reads && request->transactional && !begin(file)) return file->answer;
  switch (request->op) {
  case RIFFLE_OP_GET: read_document(file, request->target->text, value); break;
  case RIFFLE_OP_SELECT: select_documents(file, request->target->text, request->argument); break;
  case RIFFLE_OP_COMMIT: commit(file, request->argument); break;
  case RIFFLE_OP_ROLLBACK: roll_back(file); break;
  case RIFFLE_OP_NOW: *value = riffle_timestamp(file->pool, g_get_real_time()); break;
  case RIFFLE_OP_NEW_ID: *value = random_id(file->pool); break;
  case RIFFLE_OP_CHOOSE:
    *value = riffle_integer(file->pool, 1 + g_random_int_range(0, (int)request->argument->integer));
    break;
  default: fail(file, "UNIMPLEMENTED", "the document file does not answer this call");
  }
  return file->answer;
}

riffle_db *document_file_connect(DocumentFile *file, riffle_pool *pool) {
  file->pool = pool;
  return riffle_open((riffle_driver){RIFFLE_FIRESTORE, serve, file}, pool);
}

static int64_t integer_cell(const json_t *rows, size_t column) {
  return g_ascii_strtoll(cell(rows, 0, column), NULL, 10);
}

static bool prepare(DocumentFile *file) {
  g_autoptr(json_t) format = json_array();
  sqlite3_busy_timeout(file->sqlite, BUSY_MILLISECONDS);
  if (!run(file, format, "BEGIN IMMEDIATE; %s", READ_FORMAT)) return false;
  bool is_new = integer_cell(format, 2) == 0;
  if (!is_new && integer_cell(format, 0) != APPLICATION_ID)
    return fail(file, "INVALID_ARGUMENT", "this SQLite file belongs to another program");
  if (!is_new && integer_cell(format, 1) != FORMAT_VERSION)
    return fail(file, "INVALID_ARGUMENT",
                riffle_format(file->pool, "the file is of format version %s, and only %d is known",
                              cell(format, 0, 1), FORMAT_VERSION)
                    ->text);
  if (is_new && !run(file, NULL, SCHEMA, APPLICATION_ID, FORMAT_VERSION)) return false;
  return run(file, NULL, "COMMIT; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
}

DocumentFile *document_file_open(const char *path, Problem *problem) {
  DocumentFile *file = g_malloc0(sizeof *file);
  riffle_pool *pool = file->pool = riffle_pool_new();
  bool ready = sqlite3_open(path, &file->sqlite) == SQLITE_OK
                   ? prepare(file)
                   : fail(file, "UNAVAILABLE", sqlite3_errmsg(file->sqlite));
  if (!ready) {
    problem_set_at(problem, path, 0, 0, "%s", file->answer.message->text);
    document_file_close(file);
    file = NULL;
  }
  riffle_pool_free(pool);
  return file;
}

void document_file_close(DocumentFile *file) {
  sqlite3_close(file->sqlite);
  g_free(file);
}

typedef struct Import {
  DocumentFile *file;
  const riffle_value *documents;
} Import;

/* It holds the file's write lock from before it looks, as another process may be serving. */
static bool create_missing(riffle_db *batch, void *context) {
  const Import *import = context;
  DocumentFile *file = import->file;
  for (size_t i = 0; i < import->documents->length; i++) {
    const riffle_field *document = &import->documents->fields[i];
    const riffle_value *stored = NULL;
    if (!begin(file) || !read_document(file, document->key->text, &stored))
      return riffle_fail(batch, file->answer.code->text, file->answer.message->text);
    if (!stored && !riffle_write(batch, RIFFLE_CREATE, document->key->text, document->value))
      return false;
  }
  return true;
}

bool document_file_import(DocumentFile *file, const char *json_path, Problem *problem) {
  g_autoptr(json_t) json = json_file_read_new(json_path, problem);
  if (!json) return false;
  riffle_pool *pool = riffle_pool_new();
  riffle_db *db = document_file_connect(file, pool);
  const riffle_value *documents = value_from_json(pool, json, problem);
  if (!riffle_is(documents, RIFFLE_MAP))
    problem_set(problem, "expected an object of document paths");
  else if (!riffle_batch(db, create_missing, &(Import){file, documents}))
    problem_set(problem, "%s", riffle_last_error(db).message);
  roll_back(file);
  riffle_close(db);
  riffle_pool_free(pool);
  if (problem->message) problem_locate(problem, json_path, 0);
  return !problem->message;
}
