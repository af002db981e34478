#include "sim/stores/postgres_server/image.h"

#include "sim/base/arena.h"

#include <string.h>

/* Gives the tables that the transaction may have written, and 0 if it has changed a catalog. */
static const char WRITTEN[] =
    "CREATE FUNCTION @.written() RETURNS SETOF oid LANGUAGE plpgsql AS $$ BEGIN"
    " IF pg_current_xact_id_if_assigned() IS NULL THEN RETURN; END IF;"
    " RETURN QUERY SELECT relation FROM pg_lock_status() WHERE pid = pg_backend_pid()"
    "  AND locktype = 'relation' AND mode NOT IN ('AccessShareLock', 'RowShareLock')"
    " UNION ALL SELECT 0 FROM unnest('{pg_class, pg_attribute, pg_attrdef, pg_type, pg_enum, "
    "pg_proc,"
    "  pg_depend, pg_namespace, pg_constraint, pg_trigger, pg_policy, pg_rewrite, pg_sequence, "
    "pg_description,"
    "  pg_largeobject, pg_largeobject_metadata, pg_authid, pg_auth_members, "
    "pg_default_acl}'::regclass[]) c"
    " WHERE pg_stat_get_xact_tuples_inserted(c) + pg_stat_get_xact_tuples_updated(c)"
    "  + pg_stat_get_xact_tuples_deleted(c) > 0 OR current_setting('track_counts') = 'off'; END $$";

#define QUALIFIED "format('%s.%I', relnamespace::regnamespace, relname)"
#define IN_SCRATCH "relpersistence <> 't' AND relnamespace IN (#)"

#define COLUMNS(text, condition)                                                                   \
  "(SELECT string_agg(format('" text "', attname), ', ' ORDER BY attnum) FROM pg_attribute"        \
  " WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' "             \
  "AND " condition ")"

enum {
  TABLE_OID,
  TABLE_NAME,
  TABLE_COLUMNS,
  TABLE_KEY_NAME,
  TABLE_KEY,
  TABLE_ASSIGNMENTS,
  TABLE_SILENCE,
  TABLE_RESUME
};

/* To silence a table is to switch off its triggers, rules and policies that would act on a restore.
 */
static const char TABLES[] =
    "SELECT c.oid, " QUALIFIED ", " COLUMNS("%I", "true") ", quote_ident(k.conname), " COLUMNS(
        "%I", "attnum = ANY (conkey)") "," COLUMNS("%1$I = excluded.%1$I",
                                                   "attnum <> ALL (conkey) AND attidentity <> "
                                                   "'a'") ","
                                                          " switches.* FROM pg_class c LEFT JOIN "
                                                          "pg_constraint k ON conrelid = c.oid "
                                                          "AND contype = 'p', LATERAL (SELECT"
                                                          "  string_agg(format('ALTER TABLE ONLY "
                                                          "%s %s;', " QUALIFIED ", silence), ''),"
                                                          "  string_agg(format('ALTER TABLE ONLY "
                                                          "%s %s;', " QUALIFIED ", resume), '')"
                                                          " FROM (SELECT format('DISABLE %s %I', "
                                                          "kind, name) AS silence, "
                                                          "format('ENABLE %s %s %I',"
                                                          "   CASE state WHEN 'A' THEN 'ALWAYS' "
                                                          "WHEN 'R' THEN 'REPLICA' END, kind, "
                                                          "name) AS resume"
                                                          "  FROM (SELECT 'TRIGGER', tgname, "
                                                          "tgenabled FROM pg_trigger WHERE "
                                                          "tgrelid = c.oid"
                                                          "    AND NOT tgisinternal AND tgname "
                                                          "!~ 'riffle_gate'"
                                                          "   UNION ALL SELECT 'RULE', rulename, "
                                                          "ev_enabled FROM pg_rewrite WHERE "
                                                          "ev_class = c.oid) h "
                                                          "(kind, name, state)"
                                                          "  WHERE state::text IN ('A', "
                                                          "upper(left(current_setting('session_"
                                                          "replication_role'), 1)))"
                                                          "  UNION ALL SELECT 'NO FORCE ROW "
                                                          "LEVEL SECURITY', 'FORCE ROW LEVEL "
                                                          "SECURITY'"
                                                          "  WHERE row_security_active(c.oid)) "
                                                          "s) switches WHERE relkind = 'r' "
                                                          "AND " IN_SCRATCH " ORDER BY 1";

/* Pairs of a table and one that refers to it. A partitioned table stands for its partitions. */
static const char REFERENCES[] = "SELECT DISTINCT coalesce(parent.relid::oid, confrelid), "
                                 "coalesce(child.relid::oid, conrelid) FROM pg_constraint"
                                 " LEFT JOIN LATERAL pg_partition_tree(confrelid) parent ON true"
                                 " LEFT JOIN LATERAL pg_partition_tree(conrelid) child ON true"
                                 " WHERE contype = 'f' AND connamespace IN (#)";

static const char SEQUENCES[] =
    "SELECT string_agg(format('SELECT %s::oid, last_value, is_called FROM %s', oid, " QUALIFIED
    "), ' UNION ALL ')"
    " FROM pg_class WHERE relkind = 'S' AND (" IN_SCRATCH " OR oid = '@.uuids'::regclass)";

typedef struct SavedTable {
  const char *name;
  const char *rows;    /* a row source, or NULL if it was empty */
  const char *remove;  /* the rows that are not to stay */
  const char *insert;  /* NULL if it was empty */
  const char *cluster; /* NULL unless it is restored in place */
  const char *silence;
  const char *resume;
  int index; /* in the answer to TABLES */
  bool is_written;
} SavedTable;

struct Image {
  const Scratch *scratch;
  Arena *arena;
  GHashTable *tables; /* by oid, as text */
  GPtrArray *written;
  const char *sequences; /* a row source of oids, values and whether each was called */
};

bool image_prepare(const Scratch *scratch, Problem *problem) {
  return scratch_tell(scratch, WRITTEN, problem);
}

static bool run(const Image *image, const char *sql) {
  g_auto(Problem) ignored = {0};
  return !*sql || link_execute(image->scratch->control, &ignored, "%s", sql);
}

/* Foreign keys are checked at the end of a statement, so one statement does all the tables. */
static void add_part(GString *statement, const char *part) {
  if (statement->len) g_string_truncate(statement, statement->len - strlen(" SELECT;"));
  g_string_append_printf(statement, "%s t%zu AS (%s) SELECT;", statement->len ? "," : "WITH",
                         statement->len, part);
}

static bool refill(const Image *image, const GPtrArray *tables) {
  enum { SILENCE, EMPTY, VACUUM, FILL, FINISH, STAGES };
  GString *stages[STAGES];
  for (size_t i = 0; i < STAGES; i++) stages[i] = g_string_new(NULL);
  for (guint i = 0; i < tables->len; i++) {
    const SavedTable *table = tables->pdata[i];
    g_string_append(stages[SILENCE], table->silence);
    add_part(stages[EMPTY], table->remove);
    if (table->insert) add_part(stages[table->cluster ? EMPTY : FILL], table->insert);
    if (table->cluster)
      g_string_append(stages[FINISH], table->cluster);
    else
      g_string_append_printf(stages[VACUUM], "%s %s",
                             stages[VACUUM]->len ? "," : "VACUUM (INDEX_CLEANUP ON)", table->name);
    g_string_append(stages[FINISH], table->resume);
  }
  bool done = true;
  for (size_t i = 0; i < STAGES; i++) {
    done = done && run(image, stages[i]->str);
    g_string_free(stages[i], TRUE);
  }
  return done;
}

static const char *text_at(const Image *image, const PGresult *rows, int row, int column) {
  return arena_format(image->arena, "%s", PQgetvalue(rows, row, column));
}

/* Autovacuum would change the statistics, and so the plans, in the middle of a search. */
static SavedTable *save_table(Image *image, const PGresult *tables, int row, Problem *problem) {
  SavedTable *table = ARENA_NEW(image->arena, SavedTable, 1);
  const char *name = text_at(image, tables, row, TABLE_NAME);
  *table = (SavedTable){.name = name,
                        .remove = arena_format(image->arena, "DELETE FROM ONLY %s", name),
                        .silence = text_at(image, tables, row, TABLE_SILENCE),
                        .resume = text_at(image, tables, row, TABLE_RESUME),
                        .index = row};
  g_hash_table_insert(image->tables, (void *)text_at(image, tables, row, TABLE_OID), table);
  g_autoptr(PGresult) rows =
      link_query_new(image->scratch->control, problem,
                     "ALTER TABLE %s SET (autovacuum_enabled = false); %s SELECT "
                     "quote_literal(array_agg(r.*)::text) FROM ONLY %s r",
                     name, table->silence, name);
  if (!rows || PQgetisnull(rows, 0, 0)) return table;
  const char *columns = PQgetvalue(tables, row, TABLE_COLUMNS);
  table->rows = arena_format(image->arena, "unnest(%s::%s[])", PQgetvalue(rows, 0, 0), name);
  table->insert = arena_format(image->arena, "INSERT INTO %s %s%s%s SELECT %s FROM %s", name,
                               *columns ? "(" : "", columns,
                               *columns ? ") OVERRIDING SYSTEM VALUE" : "", columns, table->rows);
  return table;
}

static bool restore_in_place(const Image *image, SavedTable *table, const PGresult *tables) {
  const char *key = PQgetvalue(tables, table->index, TABLE_KEY);
  const char *assignments = PQgetvalue(tables, table->index, TABLE_ASSIGNMENTS);
  if (table->cluster || !*key) return table->cluster;
  table->remove = arena_format(image->arena, "%s WHERE (%s) NOT IN (SELECT %s FROM %s)",
                               table->remove, key, key, table->rows);
  table->insert = arena_format(image->arena, "%s ON CONFLICT (%s) DO %s %s", table->insert, key,
                               *assignments ? "UPDATE SET" : "NOTHING", assignments);
  table->cluster = arena_format(image->arena, "CLUSTER %s USING %s;", table->name,
                                PQgetvalue(tables, table->index, TABLE_KEY_NAME));
  return true;
}

static void keep_referred_rows(const Image *image, const PGresult *tables, Problem *problem) {
  g_autoptr(PGresult) pairs = scratch_ask_new(image->scratch, REFERENCES, problem);
  for (int row = 0; row < PQntuples(pairs); row++) {
    SavedTable *parent = g_hash_table_lookup(image->tables, PQgetvalue(pairs, row, 0));
    const SavedTable *child = g_hash_table_lookup(image->tables, PQgetvalue(pairs, row, 1));
    if (parent && child && parent->rows && child->rows && !restore_in_place(image, parent, tables))
      problem_set(problem, "%s has no primary key", parent->name);
  }
}

static void save_sequences(Image *image, Problem *problem) {
  g_autoptr(PGresult) query = scratch_ask_new(image->scratch, SEQUENCES, problem);
  if (!query) return;
  g_autoptr(PGresult) saved =
      link_query_new(image->scratch->control, problem,
                     "SELECT format('unnest(%%L::oid[], %%L::int8[], %%L::bool[])', array_agg(id), "
                     "array_agg(value), array_agg(called))"
                     " FROM (%s) s (id, value, called)",
                     PQgetvalue(query, 0, 0));
  if (saved) image->sequences = text_at(image, saved, 0, 0);
}

Image *image_new(const Scratch *scratch) {
  Image *image = g_new(Image, 1);
  *image = (Image){.scratch = scratch,
                   .arena = arena_new(),
                   .tables = g_hash_table_new(g_str_hash, g_str_equal),
                   .written = g_ptr_array_new()};
  g_auto(Problem) problem = {0};
  g_autoptr(GPtrArray) all = g_ptr_array_new();
  g_autoptr(PGresult) tables = scratch_ask_new(scratch, TABLES, &problem);
  for (int row = 0; row < PQntuples(tables); row++)
    g_ptr_array_add(all, save_table(image, tables, row, &problem));
  if (!scratch->is_superuser) keep_referred_rows(image, tables, &problem);
  save_sequences(image, &problem);
  if (!problem.message && refill(image, all)) return image;
  image_free(image);
  return NULL;
}

void image_free(Image *image) {
  if (!image) return;
  g_hash_table_unref(image->tables);
  g_ptr_array_unref(image->written);
  arena_free(image->arena);
  g_free(image);
}

static void note_written(Image *image, SavedTable *table) {
  if (!table || table->is_written) return;
  table->is_written = true;
  g_ptr_array_add(image->written, table);
}

bool image_note_commit(Image *image, PGconn *link) {
  g_auto(Problem) ignored = {0};
  g_autoptr(PGresult) written =
      link_query_new(link, &ignored, "SELECT %s.written()", image->scratch->stand_ins);
  for (int row = 0; row < PQntuples(written); row++) {
    const char *oid = PQgetvalue(written, row, 0);
    if (g_str_equal(oid, "0")) return false;
    note_written(image, g_hash_table_lookup(image->tables, oid));
  }
  return written != NULL;
}

bool image_restore(Image *image, bool every_sequence) {
  g_autofree char *sequences = g_strdup_printf(
      "SELECT setval(id, value, called) FROM %s s (id, value, called) WHERE %s"
      " OR pg_sequence_last_value(id) IS DISTINCT FROM CASE WHEN called THEN value END",
      image->sequences, every_sequence ? "true" : "false");
  return refill(image, image->written) && run(image, sequences);
}
