/* What follows OVER. */
#include "sim/stores/postgres/expr/private.h"
#include "sim/stores/postgres/types/interval.h"

#include <string.h>

/* The parser's frame options. Each bit for the end of a frame is twice that for its start. */
enum {
  FRAME_GIVEN = 0x1,
  FRAME_RANGE = 0x2,
  FRAME_ROWS = 0x4,
  FRAME_UNBOUNDED_PRECEDING = 0x20,
  FRAME_UNBOUNDED_FOLLOWING = 0x80,
  FRAME_OFFSET_PRECEDING = 0x800,
  FRAME_EXCLUDE_ROW = 0x8000,
  FRAME_EXCLUDE_GROUP = 0x10000,
  FRAME_EXCLUDE_TIES = 0x20000
};

typedef struct Window {
  PgScope *scope;
  GString *sql;
  int options;
  size_t key_count;
  const PgType *key_type;
  bool measures; /* its frame is a RANGE with an offset */
} Window;

static const PgQuery__WindowDef *find_window(PgScope *scope, const char *name,
                                             const PgQuery__WindowDef *user) {
  for (size_t i = 0; i < scope->window_count && scope->windows[i]->window_def != user; i++)
    if (strcmp(scope->windows[i]->window_def->name, name) == 0)
      return scope->windows[i]->window_def;
  return SCOPE_RAISE(scope, "42704", "window \"%s\" does not exist", name);
}

static Datum microseconds_of(const RoutineCall *call) {
  return riffle_integer(call->pool, call->args[0]->time);
}

/* SQLite can add an offset only to a number. */
static const PgExpr *measurable(Window *window, const PgExpr *key) {
  static const PgRoutine MICROSECONDS = {.body = microseconds_of};
  if (!key || !window->measures || !pgtype_is_instant(key->type) || key->type->kind == PG_DATE)
    return key;
  return pgexpr_apply(window->scope, &MICROSECONDS, pgtype(PG_INT8), &key, 1);
}

/* Adds PARTITION BY and ORDER BY, after those of the window that this one builds on. */
static bool write_keys(Window *window, const PgQuery__WindowDef *node) {
  PgScope *scope = window->scope;
  if (*node->refname) {
    const PgQuery__WindowDef *base = find_window(scope, node->refname, node);
    if (!base || !write_keys(window, base)) return false;
    if (node->n_partition_clause || (node->n_order_clause && window->key_count) ||
        base->frame_options & FRAME_GIVEN)
      return SCOPE_RAISE(scope, "42P20", "cannot override a clause of window \"%s\"", base->name);
  }
  if (node->n_partition_clause) {
    const PgExpr **keys =
        pgexpr_translate_all(scope, node->partition_clause, node->n_partition_clause);
    const char *list = keys ? pgexpr_join_keys(scope, keys, node->n_partition_clause) : NULL;
    if (!list) return false;
    g_string_append_printf(window->sql, "PARTITION BY %s", list);
  }
  for (size_t i = 0; i < node->n_order_clause; i++) {
    const PgQuery__SortBy *order = node->order_clause[i]->sort_by;
    const PgExpr *key = pgexpr_translate(scope, order->node);
    const char *term = pgexpr_sort_key(scope, measurable(window, key), order);
    if (!term) return false;
    g_string_append_printf(window->sql, "%s%s", i ? ", " : " ORDER BY ", term);
    window->key_count++;
    window->key_type = key->type;
  }
  return true;
}

/* A RANGE offset in the units in which SQLite holds the sort key. */
static const PgExpr *range_offset(Window *window, const PgExpr *offset) {
  PgScope *scope = window->scope;
  if (window->key_count != 1)
    return SCOPE_RAISE(
        scope, "42P20",
        "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column");
  if (pgtype_is_integer(window->key_type) &&
      cast_exists(offset->type, pgtype(PG_INT8), CAST_IMPLICIT))
    return pgexpr_coerce(scope, offset, pgtype(PG_INT8), CAST_IMPLICIT);
  if (pgtype_is_instant(window->key_type) && offset->datum) {
    offset = pgexpr_require(scope, offset, PG_INTERVAL, "RANGE");
    if (!offset) return NULL;
    Interval interval = interval_of(offset->datum);
    Wide unit = window->key_type->kind == PG_DATE ? MICROS_PER_DAY : 1;
    if (!interval.months && interval_span(interval) % unit == 0)
      return pgexpr_constant(scope, pgtype(PG_INT8),
                             integer_checked(scope->statement->pool, pgtype(PG_INT8),
                                             interval_span(interval) / unit,
                                             scope->statement->error));
  }
  return SCOPE_REFUSE(scope, "this RANGE offset on a key of type %s",
                      pgexpr_type_name(scope, window->key_type));
}

static bool write_bound(Window *window, int options, const Node *node) {
  PgScope *scope = window->scope;
  if (!node) {
    g_string_append(window->sql, options & FRAME_UNBOUNDED_PRECEDING   ? "UNBOUNDED PRECEDING"
                                 : options & FRAME_UNBOUNDED_FOLLOWING ? "UNBOUNDED FOLLOWING"
                                                                       : "CURRENT ROW");
    return true;
  }
  const PgExpr *offset = pgexpr_translate(scope, node);
  if (!offset) return false;
  offset = window->options & FRAME_RANGE ? range_offset(window, offset)
                                         : pgexpr_require(scope, offset, PG_INT8, "ROWS");
  if (!offset) return false;
  if (pgexpr_is_null(offset)) return SCOPE_RAISE(scope, "22004", "frame offset must not be null");
  if (offset->constant && offset->datum->integer < 0)
    return SCOPE_RAISE(scope, "22013", "frame offset must not be negative");
  g_string_append_printf(window->sql, "%s %s", offset->sql,
                         options & FRAME_OFFSET_PRECEDING ? "PRECEDING" : "FOLLOWING");
  return true;
}

static bool write_frame(Window *window, const PgQuery__WindowDef *node) {
  int options = window->options = node->frame_options;
  if (!(options & FRAME_GIVEN)) return true;
  if (!(options & (FRAME_RANGE | FRAME_ROWS)) && !window->key_count)
    return SCOPE_RAISE(window->scope, "42P20", "GROUPS mode requires an ORDER BY clause");
  g_string_append_printf(window->sql, " %s BETWEEN ",
                         options & FRAME_RANGE  ? "RANGE"
                         : options & FRAME_ROWS ? "ROWS"
                                                : "GROUPS");
  if (!write_bound(window, options, node->start_offset)) return false;
  g_string_append(window->sql, " AND ");
  if (!write_bound(window, options / 2, node->end_offset)) return false;
  g_string_append(window->sql, options & FRAME_EXCLUDE_ROW     ? " EXCLUDE CURRENT ROW"
                               : options & FRAME_EXCLUDE_GROUP ? " EXCLUDE GROUP"
                               : options & FRAME_EXCLUDE_TIES  ? " EXCLUDE TIES"
                                                               : "");
  return true;
}

const char *pgexpr_window(PgScope *scope, const PgQuery__WindowDef *window) {
  if (*window->name) window = find_window(scope, window->name, NULL);
  g_autoptr(GString) sql = g_string_new(NULL);
  Window written = {.scope = scope,
                    .sql = sql,
                    .measures = window && (window->frame_options & FRAME_RANGE) &&
                                (window->start_offset || window->end_offset)};
  /* A window call in here is an error, and one that names this window would never end. */
  size_t window_count = scope->window_count;
  for (size_t i = 0; i < window_count; i++)
    if (scope->windows[i]->window_def == window) scope->window_count = i;
  bool valid = window && write_keys(&written, window) && write_frame(&written, window);
  scope->window_count = window_count;
  return valid ? arena_copy(scope->statement->arena, sql->str, sql->len) : NULL;
}
