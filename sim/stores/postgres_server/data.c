#include "sim/stores/postgres_server/data.h"

#include "sim/stores/store.h"

const riffle_value *data_read(riffle_pool *pool, const Scratch *scratch, Marshal *marshal,
                              Problem *problem) {
  g_autoptr(PGresult) tables =
      scratch_ask_new(scratch,
                      "SELECT oid::regclass FROM pg_class WHERE relkind = 'r' AND relpersistence "
                      "<> 't' AND relnamespace IN (#)",
                      problem);
  const riffle_value *contents = riffle_map(pool, NULL, 0);
  for (int i = 0; i < PQntuples(tables); i++) {
    const char *name = PQgetvalue(tables, i, 0);
    g_autoptr(PGresult) result = link_query_new(scratch->control, problem, "TABLE ONLY %s", name);
    if (!result) break;
    const riffle_value *rows = marshal_answer(marshal, RIFFLE_OP_QUERY, result).value;
    g_autofree riffle_field *fields = g_new(riffle_field, rows->length);
    for (size_t j = 0; j < rows->length; j++)
      fields[j] = (riffle_field){riffle_format(pool, "%zu", j), rows->items[j]};
    contents = riffle_with(pool, contents,
                           &(riffle_entry){name, riffle_map(pool, fields, rows->length)}, 1);
  }
  return contents;
}

bool data_move_sequences(const Scratch *scratch, Problem *problem) {
  g_autofree char *sql = g_strdup_printf(
      "SELECT setval(id, next, false) FROM (SELECT seqrelid AS id, "
      "coalesce(pg_sequence_last_value(seqrelid), seqstart) AS last,"
      " seqmax, row_number() OVER (ORDER BY relname) AS place FROM pg_sequence JOIN pg_class c ON "
      "c.oid = seqrelid"
      " WHERE relnamespace IN (#) AND seqincrement > 0 AND NOT seqcycle) s, LATERAL (SELECT CASE"
      " WHEN last >= 0 AND last < seqmax - (place + 1) * %d THEN (last / %d + place) * %d + 1"
      " ELSE last / 2 + seqmax / 2 END AS next) n WHERE next > last",
      STORE_ID_GAP, STORE_ID_GAP, STORE_ID_GAP);
  return scratch_tell(scratch, sql, problem);
}
