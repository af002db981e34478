#include "sim/base/pool.h"
#include "sim/base/ticks.h"
#include "sim/stores/postgres/types/bridge_private.h"

#include <math.h>
#include <string.h>

/* Tickets have one width because SQLite's Bloom filters take texts of unequal length as unequal. */
enum { TICKET_DIGITS = 8 };
enum { MAX_LITERAL_BYTES = 200 };

typedef enum Holding { AS_INTEGER, AS_REAL, AS_TEXT, AS_TICKET } Holding;

/* A datum that is not NULL, as SQLite holds it. */
typedef struct Held {
  Holding holding; /* never AS_TICKET */
  int64_t integer;
  double real;
  const char *text;
  char ticket[TICKET_DIGITS + 1];
} Held;

typedef struct Collation {
  Bridge *bridge;
  const PgType *type;
} Collation;

typedef struct Inputs {
  Evaluation evaluation;
  Bridge *bridge;
  sqlite3_value **next;
} Inputs;

static Holding holding_of(const PgType *type) {
  if (pgtype_is_integer(type) || type->kind == PG_DATE) return AS_INTEGER;
  switch (type->kind) {
  case PG_BOOL:
  case PG_TIME:
  case PG_ENUM: return AS_INTEGER;
  case PG_FLOAT4:
  case PG_FLOAT8: return AS_REAL;
  /* Times go through a collation so that it sees those that tie. */
  case PG_TIMESTAMP:
  case PG_TIMESTAMPTZ:
  case PG_NUMERIC:
  case PG_BPCHAR:
  case PG_CITEXT:
  case PG_BYTEA:
  case PG_INTERVAL:
  case PG_JSONB:
  case PG_CIDR:
  case PG_INET:
  case PG_RANGE:
  case PG_ARRAY:
  case PG_RECORD: return AS_TICKET;
  default: return AS_TEXT;
  }
}

bool bridge_collates(const PgType *type) {
  return holding_of(type) >= AS_TEXT;
}

guint bridge_ticket(Bridge *bridge, const void *interned) {
  guint found = GPOINTER_TO_UINT(g_hash_table_lookup(bridge->tickets, interned));
  if (found) return found - 1;
  g_ptr_array_add(bridge->ticketed, (void *)interned);
  g_hash_table_insert(bridge->tickets, (void *)interned, GUINT_TO_POINTER(bridge->ticketed->len));
  return bridge->ticketed->len - 1;
}

const void *bridge_callee(Bridge *bridge, sqlite3_value *ticket) {
  return bridge->ticketed->pdata[sqlite3_value_int(ticket)];
}

static Datum redeem(Bridge *bridge, const char *digits) {
  guint ticket = 0;
  for (int i = 0; i < TICKET_DIGITS; i++) ticket = ticket * 16 + (guint)(digits[i] - 'a');
  return bridge->ticketed->pdata[ticket];
}

static void hold(Bridge *bridge, const PgType *type, Datum datum, Held *held) {
  *held = (Held){.holding = holding_of(type)};
  if (held->holding == AS_INTEGER) {
    held->integer = type->kind == PG_BOOL   ? datum->boolean
                    : type->kind == PG_ENUM ? pgtype_label_index(type, datum)

                                            : datum->integer;
  } else if (held->holding == AS_TEXT) {
    held->text = datum->text;
  } else if (held->holding == AS_TICKET) {
    guint ticket = bridge_ticket(bridge, datum);
    for (int i = TICKET_DIGITS; i--; ticket /= 16) held->ticket[i] = (char)('a' + ticket % 16);
    held->holding = AS_TEXT;
    held->text = held->ticket;
  } else if (isnan(datum->number)) {
    /* SQLite has no NaN. Text equals itself and sorts after every number, as PostgreSQL's does. */
    *held = (Held){.holding = AS_TEXT, .text = "NaN"};
  } else {
    held->real = datum->number;
  }
}

Datum bridge_value(Bridge *bridge, sqlite3_value *value, const PgType *type) {
  int storage = sqlite3_value_type(value);
  if (storage == SQLITE_NULL) return NULL;
  switch (holding_of(type)) {
  case AS_TICKET: return redeem(bridge, (const char *)sqlite3_value_text(value));
  case AS_TEXT: return riffle_string(bridge->pool, (const char *)sqlite3_value_text(value));
  case AS_REAL:
    return riffle_float(bridge->pool, storage == SQLITE_TEXT ? NAN : sqlite3_value_double(value));
  default: break;
  }
  int64_t integer = sqlite3_value_int64(value);
  switch (type->kind) {
  case PG_BOOL: return riffle_boolean(integer != 0);
  case PG_ENUM: return datum_item(type->labels, (size_t)integer);
  default: return riffle_integer(bridge->pool, integer);
  }
}

Datum bridge_column(Bridge *bridge, sqlite3_stmt *statement, int index, const PgType *type) {
  return bridge_value(bridge, sqlite3_column_value(statement, index), type);
}

/* A datum's own text outlives the connection. */
static sqlite3_destructor_type lifetime(const Held *held) {
  return held->text == held->ticket ? SQLITE_TRANSIENT : SQLITE_STATIC; // NOLINT(*-no-int-to-ptr)
}

void bridge_bind(Bridge *bridge, sqlite3_stmt *statement, int index, const PgType *type,
                 Datum datum) {
  if (!datum) {
    sqlite3_bind_null(statement, index);
    return;
  }
  Held held;
  hold(bridge, type, datum, &held);
  switch (held.holding) {
  case AS_INTEGER: sqlite3_bind_int64(statement, index, held.integer); break;
  case AS_REAL: sqlite3_bind_double(statement, index, held.real); break;
  default: sqlite3_bind_text(statement, index, held.text, -1, lifetime(&held));
  }
}

void bridge_result(Bridge *bridge, sqlite3_context *context, const PgType *type, Datum datum) {
  if (bridge->error.code) sqlite3_result_error(context, bridge->error.message, -1);
  if (bridge->error.code || !datum) return;
  Held held;
  hold(bridge, type, datum, &held);
  switch (held.holding) {
  case AS_INTEGER: sqlite3_result_int64(context, held.integer); break;
  case AS_REAL: sqlite3_result_double(context, held.real); break;
  default: sqlite3_result_text(context, held.text, -1, lifetime(&held));
  }
}

void bridge_open_formula(Bridge *bridge, GString *sql, const Formula *formula) {
  g_string_append_printf(sql, "%s(%u", formula->flags & ROUTINE_VOLATILE ? "impure" : "pure",
                         bridge_ticket(bridge, formula));
}

void bridge_write_constant(Bridge *bridge, GString *sql, const PgType *type, Datum datum) {
  if (!datum) {
    g_string_append(sql, "NULL");
    return;
  }
  Held held;
  hold(bridge, type, datum, &held);
  if (held.holding == AS_INTEGER) {
    g_string_append_printf(sql, held.integer < 0 ? "(%" G_GINT64_FORMAT ")" : "%" G_GINT64_FORMAT,
                           held.integer);
  } else if (held.holding == AS_REAL || strlen(held.text) > MAX_LITERAL_BYTES) {
    /* SQLite does not read every decimal back as the same double, and long text would bloat the
     * SQL. */
    bridge_open_formula(bridge, sql, formula_constant(bridge->pool, type, datum));
    g_string_append_c(sql, ')');
  } else {
    char *quoted = sqlite3_mprintf("%Q", held.text);
    g_string_append(sql, quoted);
    sqlite3_free(quoted);
  }
}

static Datum next_input(Evaluation *evaluation, const PgType *type) {
  Inputs *inputs = (Inputs *)evaluation;
  return bridge_value(inputs->bridge, *inputs->next++, type);
}

static void call_formula(sqlite3_context *context, G_GNUC_UNUSED int count,
                         sqlite3_value **values) {
  Bridge *bridge = sqlite3_user_data(context);
  const Formula *formula = bridge_callee(bridge, values[0]);
  Inputs inputs = {{bridge->pool, &bridge->error, bridge->host, next_input, &bridge->tick_use},
                   bridge,
                   values + 1};
  bridge_result(bridge, context, formula->type, formula_evaluate(formula, &inputs.evaluation));
}

static int collate(void *context, G_GNUC_UNUSED int a_length, const void *a,
                   G_GNUC_UNUSED int b_length, const void *b) {
  const Collation *collation = context;
  return bridge_compare(collation->bridge, collation->type, redeem(collation->bridge, a),
                        redeem(collation->bridge, b));
}

int bridge_compare(Bridge *bridge, const PgType *type, Datum a, Datum b) {
  bridge_note_tie(bridge, a, b);
  return datum_compare(type, a, b);
}

void bridge_note_tie(Bridge *bridge, Datum a, Datum b) {
  if (bridge->tick_use == TICK_UNUSED && values_tie_in_time(a, b)) bridge->tick_use = TICK_ORDERED;
}

void bridge_note_cast(Bridge *bridge, const PgType *from, Datum datum, const PgType *to,
                      Datum result) {
  TickUse use = tick_use_of_call(
      &(RoutineCall){.type = to, .count = 1, .args = &datum, .types = &from}, result);
  bridge->tick_use = MAX(bridge->tick_use, use);
}

Datum bridge_key(Bridge *bridge, const PgType *type, Datum datum) {
  bridge_note_tie(bridge, datum, datum);
  return datum_key(bridge->pool, type, datum);
}

TickUse bridge_take_tick_use(Bridge *bridge) {
  const TickUse use = bridge->tick_use;
  bridge->tick_use = TICK_UNUSED;
  return use;
}

const char *bridge_collation(Bridge *bridge, const PgType *type) {
  if (holding_of(type) != AS_TICKET) return "BINARY";
  type = type->kind == PG_TIMESTAMP ? pgtype(PG_TIMESTAMPTZ) : pgtype_base(bridge->pool, type);
  char *name = g_hash_table_lookup(bridge->collations, type);
  if (name) return name;
  name = g_strdup_printf("order%u", g_hash_table_size(bridge->collations));
  g_hash_table_insert(bridge->collations, (void *)type, name);
  sqlite3_create_collation_v2(bridge->db, name, SQLITE_UTF8,
                              g_memdup2(&(Collation){bridge, type}, sizeof(Collation)), collate,
                              g_free);
  return name;
}

void bridge_take_error(Bridge *bridge, PgError *error) {
  pgerror_refuse(&bridge->error, "a statement that SQLite cannot run (%s)",
                 sqlite3_errmsg(bridge->db));
  if (!error->code) *error = bridge->error;
  bridge->error = (PgError){0};
}

const PgRoutine *bridge_routines(const Bridge *bridge) {
  return bridge->routines;
}

Bridge *bridge_new(riffle_pool *pool, sqlite3 *db, const PgRoutine *routines, void *host) {
  Bridge *bridge = g_new(Bridge, 1);
  *bridge = (Bridge){.pool = pool,
                     .db = db,
                     .routines = routines,
                     .host = host,
                     .ticketed = g_ptr_array_new(),
                     .tickets = g_hash_table_new(NULL, NULL),
                     .collations = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  sqlite3_create_function(db, "pure", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, bridge, call_formula,
                          NULL, NULL);
  sqlite3_create_function(db, "impure", -1, SQLITE_UTF8, bridge, call_formula, NULL, NULL);
  bridge_add_aggregates(bridge);
  bridge_add_rows(bridge);
  return bridge;
}

void bridge_free(Bridge *bridge) {
  if (!bridge) return;
  g_ptr_array_unref(bridge->ticketed);
  g_hash_table_unref(bridge->tickets);
  g_hash_table_unref(bridge->collations);
  g_free(bridge);
}
