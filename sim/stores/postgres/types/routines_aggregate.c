/* Aggregates, which get at least one row, and window functions. json_agg is with the other JSON. */
#include "sim/stores/postgres/types/builtin.h"
#include "sim/stores/postgres/types/interval.h"
#include "sim/stores/postgres/types/numeric.h"

#include <math.h>

static GPtrArray *new_values(Datum column) {
  GPtrArray *values = g_ptr_array_sized_new((guint)column->length);
  for (size_t i = 0; i < column->length; i++)
    if (datum_item(column, i)) datum_append(values, column->items[i]);
  return values;
}

static Datum value_at(const GPtrArray *values, size_t index) {
  return values->pdata[index];
}

static Datum float_sum(const RoutineCall *call, const GPtrArray *values) {
  double sum = value_at(values, 0)->number;
  bool may_be_infinite = isinf(sum);
  for (size_t i = 1; i < values->len; i++) {
    sum += value_at(values, i)->number;
    if (call->type->kind == PG_FLOAT4) sum = (float)sum;
    may_be_infinite |= isinf(value_at(values, i)->number);
  }
  return float_checked(call->pool, call->type, sum, may_be_infinite, true, call->error);
}

static Datum sum_of(const RoutineCall *call, const GPtrArray *values) {
  if (!values->len) return NULL;
  if (call->type->kind == PG_NUMERIC) return numeric_sum(call->pool, call->args[0], call->error);
  if (value_at(values, 0)->type == RIFFLE_FLOAT) return float_sum(call, values);
  Wide total = 0;
  Interval span = {0};
  for (size_t i = 0; i < values->len; i++) {
    if (call->type->kind == PG_INT8)
      total += value_at(values, i)->integer;
    else
      span = interval_add(span, interval_of(value_at(values, i)), 1);
  }
  return call->type->kind == PG_INT8 ? result_integer(call, total)
                                     : interval_checked(call->pool, span, call->error);
}

static Datum sum(const RoutineCall *call) {
  g_autoptr(GPtrArray) values = new_values(call->args[0]);
  return sum_of(call, values);
}

static Datum average(const RoutineCall *call) {
  g_autoptr(GPtrArray) values = new_values(call->args[0]);
  Datum total = sum_of(call, values);
  if (!total) return NULL;
  if (call->type->kind == PG_FLOAT8)
    return riffle_float(call->pool, (0.0 + total->number) / values->len);
  if (call->type->kind == PG_INTERVAL)
    return interval_scale(call->pool, interval_of(total), '/', values->len, call->error);
  return numeric_operate(call->pool, total, '/', riffle_integer(call->pool, values->len),
                         call->error);
}

enum { OF_SAMPLE = 1, ROOTED = 2 };

/* The Youngs-Cramer method, as in PostgreSQL, so that the last digits agree. */
static Datum float_spread(const RoutineCall *call, const GPtrArray *values, double degrees) {
  double total = 0;
  double squares = 0;
  for (guint i = 0; i < values->len; i++) {
    double value = value_at(values, i)->number;
    bool may_be_infinite = isinf(total) || isinf(value);
    total += value;
    double step = value * (i + 1) - total;
    squares += i ? step * step / ((double)i * (i + 1)) : step;
    if (!may_be_infinite && (isinf(total) || isinf(squares)))
      return pgerror_raise(call->error, "22003", "value out of range: overflow");
  }
  double variance = squares / degrees;
  return float_checked(call->pool, call->type,
                       call->routine->variant & ROOTED ? sqrt(variance) : variance, false, true,
                       call->error);
}

static Datum spread(const RoutineCall *call) {
  riffle_pool *pool = call->pool;
  PgError *error = call->error;
  g_autoptr(GPtrArray) values = new_values(call->args[0]);
  int64_t count = values->len;
  int64_t degrees = count - (call->routine->variant & OF_SAMPLE);
  if (degrees <= 0) return NULL;
  if (call->type->kind == PG_FLOAT8) return float_spread(call, values, (double)degrees);
  Datum total = sum_of(call, values);
  Datum squares = riffle_integer(pool, 0);
  for (size_t i = 0; i < values->len; i++) {
    Datum square = numeric_operate(pool, value_at(values, i), '*', value_at(values, i), error);
    squares = numeric_operate(pool, squares, '+', square, error);
  }
  Datum excess =
      numeric_operate(pool, numeric_operate(pool, squares, '*', riffle_integer(pool, count), error),
                      '-', numeric_operate(pool, total, '*', total, error), error);
  if (!excess || !numeric_sign(excess)) return riffle_integer(pool, 0);
  Datum variance = numeric_operate(pool, excess, '/', riffle_integer(pool, count * degrees), error);
  if (!(call->routine->variant & ROOTED)) return variance;
  return numeric_root_to(pool, variance, numeric_scale(variance), error);
}

/* The variant is the sign of a better value. Of equal values, a bpchar keeps the first. */
static Datum extreme(const RoutineCall *call) {
  Datum best = NULL;
  for (size_t i = 0; i < call->args[0]->length; i++) {
    Datum value = datum_item(call->args[0], i);
    if (!value) continue;
    int order = best ? datum_compare(call->type, value, best) * call->routine->variant : 1;
    if (order > 0 || (order == 0 && call->type->kind != PG_BPCHAR)) best = value;
  }
  return best;
}

static Datum combine_bits(const RoutineCall *call) {
  g_autoptr(GPtrArray) values = new_values(call->args[0]);
  if (!values->len) return NULL;
  int64_t bits = value_at(values, 0)->integer;
  for (size_t i = 1; i < values->len; i++) {
    int64_t next = value_at(values, i)->integer;
    bits = call->routine->variant == '&' ? bits & next : bits | next;
  }
  return result_integer(call, bits);
}

static Datum gather(const RoutineCall *call) {
  return riffle_list(call->pool, call->args[0]->items, call->args[0]->length);
}

static Datum join_strings(const RoutineCall *call) {
  g_autoptr(GString) text = g_string_new(NULL);
  bool started = false;
  for (size_t i = 0; i < call->args[0]->length && text->len <= DATUM_MAX_BYTES; i++) {
    Datum value = datum_item(call->args[0], i);
    Datum separator = datum_item(call->args[1], i);
    if (!value) continue;
    if (started && separator) g_string_append_len(text, separator->text, (gssize)separator->length);
    g_string_append_len(text, value->text, (gssize)value->length);
    started = true;
  }
  return started ? result_text(call, text) : NULL;
}

static Datum mode(const RoutineCall *call) {
  g_autoptr(GPtrArray) values = new_values(call->args[0]);
  Datum best = NULL;
  size_t longest = 0;
  for (size_t start = 0, i = 0; i < values->len; i++) {
    if (datum_compare(call->type, value_at(values, start), value_at(values, i))) start = i;
    if (i - start < longest) continue;
    longest = i - start + 1;
    best = value_at(values, start);
  }
  return best;
}

enum { DISCRETE, CONTINUOUS };

static Datum percentile(const RoutineCall *call) {
  if (!datum_item(call->args[0], 0)) return NULL;
  double fraction = call->args[0]->items[0]->number;
  if (!(fraction >= 0 && fraction <= 1))
    return pgerror_raise(call->error, "22003", "percentile value %g is not between 0 and 1",
                         fraction);
  g_autoptr(GPtrArray) values = new_values(call->args[1]);
  if (!values->len) return NULL;
  if (call->routine->variant == DISCRETE)
    return value_at(values, (size_t)fmax(ceil(fraction * values->len) - 1, 0));
  double place = fraction * (values->len - 1);
  Datum low = value_at(values, (size_t)floor(place));
  Datum high = value_at(values, (size_t)ceil(place));
  double share = place - floor(place);
  if (share == 0) return low;
  if (call->type->kind == PG_FLOAT8)
    return riffle_float(call->pool, low->number + share * (high->number - low->number));
  Datum step = interval_scale(call->pool, interval_add(interval_of(high), interval_of(low), -1),
                              '*', share, call->error);
  if (!step) return NULL;
  return interval_checked(call->pool, interval_add(interval_of(low), interval_of(step), 1),
                          call->error);
}

#define AGGREGATE(name, parameters, result, body, variant)                                         \
  { name, parameters, result, body, ROUTINE_AGGREGATE, variant }
#define RUNNING(name, parameters, result, body, variant)                                           \
  { name, parameters, result, body, ROUTINE_AGGREGATE | ROUTINE_RUNNING, variant }
#define WITHIN(name, parameters, result, body, variant)                                            \
  { name, parameters, result, body, ROUTINE_AGGREGATE | ROUTINE_WITHIN, variant }
#define WINDOW(name, parameters, result)                                                           \
  { name, parameters, result, NULL, ROUTINE_WINDOW | ROUTINE_NATIVE, 0 }
#define EXTREMES(type, result)                                                                     \
  RUNNING("min", type, result, extreme, -1), RUNNING("max", type, result, extreme, 1)
#define BITS(type)                                                                                 \
  AGGREGATE("bit_and", type, type, combine_bits, '&'),                                             \
      AGGREGATE("bit_or", type, type, combine_bits, '|')
#define STATISTIC(name, body, variant)                                                             \
  AGGREGATE(name, "int2", "numeric", body, variant),                                               \
      AGGREGATE(name, "int4", "numeric", body, variant),                                           \
      AGGREGATE(name, "int8", "numeric", body, variant),                                           \
      AGGREGATE(name, "numeric", "numeric", body, variant),                                        \
      AGGREGATE(name, "float8", "float8", body, variant)
#define NEIGHBOUR(name)                                                                            \
  WINDOW(name, "element", "T"), WINDOW(name, "element int4", "T"), WINDOW(name, "T int4 T", "T")

const PgRoutine AGGREGATE_ROUTINES[] = {
    {"count", "", "int8", NULL, ROUTINE_AGGREGATE | ROUTINE_NATIVE, 0},
    {"count", "any", "int8", NULL, ROUTINE_AGGREGATE | ROUTINE_NATIVE, 0},
    RUNNING("sum", "int2", "int8", sum, 0),
    RUNNING("sum", "int4", "int8", sum, 0),
    RUNNING("sum", "int8", "numeric", sum, 0),
    RUNNING("sum", "numeric", "numeric", sum, 0),
    RUNNING("sum", "float4", "float4", sum, 0),
    RUNNING("sum", "float8", "float8", sum, 0),
    RUNNING("sum", "interval", "interval", sum, 0),
    STATISTIC("avg", average, 0),
    AGGREGATE("avg", "interval", "interval", average, 0),
    STATISTIC("variance", spread, OF_SAMPLE),
    STATISTIC("var_samp", spread, OF_SAMPLE),
    STATISTIC("var_pop", spread, 0),
    STATISTIC("stddev", spread, OF_SAMPLE | ROOTED),
    STATISTIC("stddev_samp", spread, OF_SAMPLE | ROOTED),
    STATISTIC("stddev_pop", spread, ROOTED),
    EXTREMES("int2", "int2"),
    EXTREMES("int4", "int4"),
    EXTREMES("int8", "int8"),
    EXTREMES("numeric", "numeric"),
    EXTREMES("float4", "float4"),
    EXTREMES("float8", "float8"),
    EXTREMES("text", "text"),
    EXTREMES("bpchar", "bpchar"),
    EXTREMES("citext", "citext"),
    EXTREMES("inet", "inet"),
    EXTREMES("date", "date"),
    EXTREMES("time", "time"),
    EXTREMES("timestamp", "timestamp"),
    EXTREMES("timestamptz", "timestamptz"),
    EXTREMES("interval", "interval"),
    EXTREMES("enum", "T"),
    EXTREMES("array", "T[]"),
    AGGREGATE("bool_and", "bool", "bool", extreme, -1),
    AGGREGATE("every", "bool", "bool", extreme, -1),
    AGGREGATE("bool_or", "bool", "bool", extreme, 1),
    BITS("int2"),
    BITS("int4"),
    BITS("int8"),
    AGGREGATE("array_agg", "element", "T[]", gather, 0),
    AGGREGATE("string_agg", "text text", "text", join_strings, 0),
    AGGREGATE("string_agg", "bytea bytea", "bytea", join_strings, 0),
    WITHIN("mode", "T", "T", mode, 0),
    WITHIN("percentile_disc", "float8 T", "T", percentile, DISCRETE),
    WITHIN("percentile_disc", "float8[] T", "T[]", NULL, 0),
    WITHIN("percentile_cont", "float8 float8", "float8", percentile, CONTINUOUS),
    WITHIN("percentile_cont", "float8 interval", "interval", percentile, CONTINUOUS),
    WITHIN("percentile_cont", "float8[] T", "T[]", NULL, 0),
    WINDOW("row_number", "", "int8"),
    WINDOW("rank", "", "int8"),
    WITHIN("rank", "any...", "int8", NULL, 0),
    WINDOW("dense_rank", "", "int8"),
    WITHIN("dense_rank", "any...", "int8", NULL, 0),
    WINDOW("percent_rank", "", "float8"),
    WITHIN("percent_rank", "any...", "float8", NULL, 0),
    WINDOW("cume_dist", "", "float8"),
    WITHIN("cume_dist", "any...", "float8", NULL, 0),
    WINDOW("ntile", "int4", "int4"),
    NEIGHBOUR("lag"),
    NEIGHBOUR("lead"),
    WINDOW("first_value", "element", "T"),
    WINDOW("last_value", "element", "T"),
    WINDOW("nth_value", "element int4", "T"),
    {0},
};
