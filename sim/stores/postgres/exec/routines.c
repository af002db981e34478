#include "sim/stores/postgres/exec/routines.h"

#include "sim/stores/postgres/catalog/privileges.h"
#include "sim/stores/postgres/catalog/system.h"
#include "sim/stores/postgres/engine/clock.h"
#include "sim/stores/postgres/engine/counters.h"
#include "sim/stores/postgres/engine/identity.h"
#include "sim/stores/postgres/engine/locks.h"
#include "sim/stores/postgres/engine/settings.h"
#include "sim/stores/postgres/engine/transaction.h"
#include "sim/stores/postgres/exec/domain.h"
#include "sim/stores/postgres/exec/executor.h"

static PgExec *exec_of(const RoutineCall *call) {
  return ((PgExecutor *)call->host)->exec;
}

/* Hands SQLite the result, or the error that stops it. */
static Datum finish(const RoutineCall *call, Datum result) {
  const PgExec *exec = exec_of(call);
  if (exec_failed(exec)) *call->error = exec->error;
  return exec_failed(exec) ? NULL : result;
}

static Datum nothing(const RoutineCall *call) {
  return finish(call, riffle_string(call->pool, ""));
}

static Datum read_clock(const RoutineCall *call) {
  static EffectBody *const CLOCKS[] = {effect_transaction_time, effect_statement_time,
                                       effect_clock_time};
  return finish(call, EXEC_EFFECT(exec_of(call), CLOCKS[call->routine->variant]));
}

static Datum random_uuid(const RoutineCall *call) {
  g_assert(call->routine->flags & ROUTINE_DRAWS_UUID);
  return finish(call, EXEC_EFFECT(exec_of(call), effect_next_uuid));
}

static Datum domain_value(const RoutineCall *call) {
  domain_check(exec_of(call), call->type, call->args[0]);
  return finish(call, call->args[0]);
}

/* Sequences ---------------------------------------------------------------------------------- */

static const void *find_named(const RoutineCall *call, ObjectKind kind) {
  PgExec *exec = exec_of(call);
  QualifiedName name = name_of_text(call->pool, call->args[0]->text);
  const Object *found = names_require(call->pool, exec->names, kind, name, &exec->error);
  return found && object_is_supported(found, &exec->error) ? found : NULL;
}

/* Drawing for an identity column, which asks for USAGE or UPDATE, needs no privilege. */
static const Sequence *find_sequence(const RoutineCall *call, unsigned privileges) {
  PgExec *exec = exec_of(call);
  const Object *sequence = find_named(call, OBJECT_SEQUENCE);
  const Table *owner =
      sequence && sequence->owner ? catalog_get(exec->names.catalog, sequence->owner) : NULL;
  bool draws = privileges == (PRIVILEGE_USAGE | PRIVILEGE_UPDATE);
  if (sequence && !(draws && owner && owner->columns[sequence->owner_slot].identity))
    role_require(exec->names.catalog, exec->names.role, privileges, sequence, NO_SLOT,
                 &exec->error);
  return (const Sequence *)sequence;
}

static Datum next_value(const RoutineCall *call) {
  g_assert(call->routine->flags & ROUTINE_GIVES_SERIAL);
  PgExec *exec = exec_of(call);
  const Sequence *sequence = find_sequence(call, PRIVILEGE_USAGE | PRIVILEGE_UPDATE);
  EXEC_EFFECT(exec, effect_allow_write, .subject = "nextval()");
  return finish(call, EXEC_EFFECT(exec, effect_next_value, .subject = sequence));
}

static Datum set_value(const RoutineCall *call) {
  PgExec *exec = exec_of(call);
  const Sequence *sequence = find_sequence(call, PRIVILEGE_UPDATE);
  EXEC_EFFECT(exec, effect_allow_write, .subject = "setval()");
  return finish(call,
                EXEC_EFFECT(exec, effect_set_value, .subject = sequence, .value = call->args[1],
                            .mode = call->count < 3 || call->args[2]->boolean));
}

static Datum current_value(const RoutineCall *call) {
  const Sequence *sequence =
      call->count ? find_sequence(call, PRIVILEGE_USAGE | PRIVILEGE_SELECT) : NULL;
  return finish(call, EXEC_EFFECT(exec_of(call), effect_current_value, .subject = sequence));
}

static Datum sequence_field(const RoutineCall *call) {
  const Sequence *sequence = find_named(call, OBJECT_SEQUENCE);
  Datum state = EXEC_EFFECT(exec_of(call), effect_read_sequence, .subject = sequence);
  return finish(call, riffle_item(state, (size_t)call->routine->variant));
}

static Datum sequence_log(const RoutineCall *call) {
  return pgerror_refuse(call->error, "the column log_cnt of a sequence");
}

static Datum serial_sequence(const RoutineCall *call) {
  PgExec *exec = exec_of(call);
  const Table *table = find_named(call, OBJECT_TABLE);
  int slot = table ? table_require_column(table, call->args[1]->text, &exec->error) : NO_SLOT;
  const Object *sequence =
      slot == NO_SLOT ? NULL : catalog_owned_sequence(exec->names.catalog, table->object.oid, slot);
  return finish(call, sequence ? object_full_name(call->pool, sequence) : NULL);
}

/* Advisory locks ----------------------------------------------------------------------------- */

/* The variant of these is a set of EffectFlag bits, and this one. */
enum { SHARED = 1 << 15 };

static Effect advisory_effect(const RoutineCall *call, EffectBody *body) {
  unsigned variant = (unsigned)call->routine->variant;
  return (Effect){
      body, .value = call->count ? riffle_list(call->pool, call->args, call->count) : NULL,
      .mode = variant & SHARED ? LOCK_SHARE : LOCK_EXCLUSIVE, .flags = variant & ~(unsigned)SHARED};
}

static Datum lock_advisory(const RoutineCall *call) {
  Effect effect = advisory_effect(call, effect_lock_advisory);
  Datum granted = exec_effect(exec_of(call), &effect);
  return effect.flags & EFFECT_NOWAIT ? finish(call, granted) : nothing(call);
}

static Datum unlock_advisory(const RoutineCall *call) {
  Effect effect = advisory_effect(call, effect_unlock_advisory);
  Datum held = exec_effect(exec_of(call), &effect);
  return call->count ? finish(call, held) : nothing(call);
}

/* Settings ----------------------------------------------------------------------------------- */

static Datum read_setting(const RoutineCall *call, bool may_be_missing) {
  PgExec *exec = exec_of(call);
  Datum value = EXEC_EFFECT(exec, effect_current_setting, .subject = call->args[0]);
  if (!value && !may_be_missing)
    pgerror_raise(&exec->error, "42704", "unrecognized configuration parameter \"%s\"",
                  call->args[0]->text);
  return finish(call, value);
}

static Datum current_setting(const RoutineCall *call) {
  return read_setting(call, call->count > 1 && call->args[1]->boolean);
}

static Datum set_config(const RoutineCall *call) {
  PgExec *exec = exec_of(call);
  if (!call->args[0]) return pgerror_raise(call->error, "22004", "SET requires parameter name");
  EXEC_EFFECT(exec, effect_set_config, .subject = call->args[0], .value = call->args[1],
              .flags = call->args[2] == riffle_boolean(true) ? 0 : EFFECT_LASTING);
  exec_refresh_names(exec);
  return read_setting(call, true);
}

static Datum current_schema(const RoutineCall *call) {
  const char *name = names_current_schema(call->pool, exec_of(call)->names);
  return name ? riffle_string(call->pool, name) : NULL;
}

/* The connection --------------------------------------------------------------------------------
 */

static Datum current_user(const RoutineCall *call) {
  return riffle_string(call->pool, role_name(exec_of(call)->names.role));
}

static Datum session_user(const RoutineCall *call) {
  return finish(call, EXEC_EFFECT(exec_of(call), effect_current_setting,
                                  .subject = riffle_string(call->pool, "session_authorization")));
}

static Datum current_database(const RoutineCall *call) {
  return riffle_string(call->pool, DATABASE_NAME);
}

static Datum has_role(const RoutineCall *call) {
  const Names *names = &exec_of(call)->names;
  Role member = call->count == 3 ? role_named(call->pool, call->args[0]->text) : names->role;
  Role group = role_named(call->pool, call->args[call->count - 2]->text);
  if (!role_exists(names->catalog, group))
    return pgerror_raise(call->error, "42704", "role \"%s\" does not exist", role_name(group));
  bool inherits = g_ascii_strcasecmp(call->args[call->count - 1]->text, "usage") == 0;
  return riffle_boolean(role_is_member(names->catalog, member, group, inherits));
}

static Datum process_id(const RoutineCall *call) {
  return finish(call, EXEC_EFFECT(exec_of(call), effect_process_id));
}

static Datum transaction_id(const RoutineCall *call) {
  return finish(call, EXEC_EFFECT(exec_of(call), effect_transaction_id,
                                  .mode = (unsigned)call->routine->variant));
}

static Datum trigger_depth(const RoutineCall *call) {
  return riffle_integer(call->pool, exec_of(call)->trigger_depth);
}

static Datum random_number(const RoutineCall *call) {
  PgExec *exec = exec_of(call);
  return finish(call, EXEC_EFFECT(exec, effect_random, .mode = exec->draws++));
}

static Datum random_bytes(const RoutineCall *call) {
  enum { MAX_BYTES = 1024 };
  int64_t count = call->args[0]->integer;
  if (count < 1 || count > MAX_BYTES)
    return pgerror_raise(call->error, "39000", "Length not in range");
  Datum seed = EXEC_EFFECT(exec_of(call), effect_random, .mode = UINT_MAX);
  if (!seed) return finish(call, NULL);
  g_autoptr(GRand) generator = g_rand_new_with_seed((guint32)(seed->number * UINT32_MAX));
  char bytes[MAX_BYTES];
  for (int64_t i = 0; i < count; i++) bytes[i] = (char)g_rand_int(generator);
  return riffle_text(call->pool, RIFFLE_BYTES, bytes, (size_t)count);
}

#define FOR_BOTH_KEYS(name, result, body, variant)                                                 \
  {name, "int8", result, body, ROUTINE_VOLATILE, variant}, {                                       \
    name, "int4 int4", result, body, ROUTINE_VOLATILE, variant                                     \
  }
#define ADVISORY(name, result, body, variant)                                                      \
  FOR_BOTH_KEYS(name, result, body, variant),                                                      \
      FOR_BOTH_KEYS(name "_shared", result, body, (variant) | SHARED)

const PgRoutine STORE_ROUTINES[] = {
    {"now", "", "timestamptz", read_clock, ROUTINE_STABLE, 0},
    {"transaction_timestamp", "", "timestamptz", read_clock, ROUTINE_STABLE, 0},
    {"statement_timestamp", "", "timestamptz", read_clock, ROUTINE_VOLATILE, 1},
    {"clock_timestamp", "", "timestamptz", read_clock, ROUTINE_VOLATILE, 2},
    {"gen_random_uuid", "", "uuid", random_uuid, ROUTINE_VOLATILE | ROUTINE_DRAWS_UUID, 0},
    {"uuid_generate_v1", "", "uuid", random_uuid, ROUTINE_VOLATILE | ROUTINE_DRAWS_UUID, 0},
    {"uuid_generate_v1mc", "", "uuid", random_uuid, ROUTINE_VOLATILE | ROUTINE_DRAWS_UUID, 0},
    {"uuid_generate_v4", "", "uuid", random_uuid, ROUTINE_VOLATILE | ROUTINE_DRAWS_UUID, 0},
    {"domain value", "any", "void", domain_value, ROUTINE_STABLE | ROUTINE_LAX, 0},
    {"object reference", "any", "void", routine_convert_reference, ROUTINE_STABLE, 0},
    {"to_regclass", "text", "regclass", routine_find_reference, ROUTINE_STABLE, 0},
    {"pg_get_function_result", "int8", "text", routine_function_result, ROUTINE_STABLE, 0},
    {"to_regtype", "text", "regtype", routine_find_reference, ROUTINE_STABLE, 0},
    {"to_regnamespace", "text", "regnamespace", routine_find_reference, ROUTINE_STABLE, 0},
    {"pg_table_is_visible", "int8", "bool", routine_is_visible, ROUTINE_STABLE, 0},
    {"pg_type_is_visible", "int8", "bool", routine_is_visible, ROUTINE_STABLE, 0},
    {"format_type", "int8 int4", "text", routine_format_type, ROUTINE_STABLE | ROUTINE_LAX, 0},
    {"pg_get_expr", "text int8", "text", routine_first_argument, ROUTINE_STABLE, 0},
    {"pg_get_expr", "text int8 bool", "text", routine_first_argument, ROUTINE_STABLE, 0},
    {"pg_get_indexdef", "int8", "text", routine_index_definition, ROUTINE_STABLE, 0},
    {"pg_get_constraintdef", "int8", "text", routine_constraint_definition, ROUTINE_STABLE, 0},
    {"pg_get_constraintdef", "int8 bool", "text", routine_constraint_definition, ROUTINE_STABLE, 0},
    {"current_schemas", "bool", "text[]", routine_current_schemas, ROUTINE_STABLE, 0},
    {"version", "", "text", routine_server_fact, ROUTINE_STABLE, 0},
    {"pg_is_in_recovery", "", "bool", routine_server_fact, ROUTINE_STABLE, 0},
    {"col_description", "int8 int4", "text", routine_server_fact, ROUTINE_STABLE, 0},
    {"obj_description", "int8", "text", routine_server_fact, ROUTINE_STABLE, 0},
    {"obj_description", "int8 text", "text", routine_server_fact, ROUTINE_STABLE, 0},
    {"nextval", "regclass", "int8", next_value, ROUTINE_VOLATILE | ROUTINE_GIVES_SERIAL, 0},
    {"setval", "regclass int8", "int8", set_value, ROUTINE_VOLATILE, 0},
    {"setval", "regclass int8 bool", "int8", set_value, ROUTINE_VOLATILE, 0},
    {"currval", "regclass", "int8", current_value, ROUTINE_VOLATILE | ROUTINE_GIVES_SERIAL, 0},
    {"lastval", "", "int8", current_value, ROUTINE_VOLATILE | ROUTINE_GIVES_SERIAL, 0},
    {"sequence value", "regclass", "int8", sequence_field, ROUTINE_VOLATILE, 0},
    {"sequence called", "regclass", "bool", sequence_field, ROUTINE_VOLATILE, 1},
    {"sequence log", "", "int8", sequence_log, ROUTINE_VOLATILE, 0},
    {"pg_get_serial_sequence", "text text", "text", serial_sequence, ROUTINE_STABLE, 0},
    ADVISORY("pg_advisory_lock", "void", lock_advisory, EFFECT_LASTING),
    ADVISORY("pg_advisory_xact_lock", "void", lock_advisory, 0),
    ADVISORY("pg_try_advisory_lock", "bool", lock_advisory, EFFECT_NOWAIT | EFFECT_LASTING),
    ADVISORY("pg_try_advisory_xact_lock", "bool", lock_advisory, EFFECT_NOWAIT),
    ADVISORY("pg_advisory_unlock", "bool", unlock_advisory, 0),
    {"pg_advisory_unlock_all", "", "void", unlock_advisory, ROUTINE_VOLATILE, 0},
    {"current_setting", "text", "text", current_setting, ROUTINE_STABLE, 0},
    {"current_setting", "text bool", "text", current_setting, ROUTINE_STABLE, 0},
    {"set_config", "text text bool", "text", set_config, ROUTINE_VOLATILE | ROUTINE_LAX, 0},
    {"current_schema", "", "text", current_schema, ROUTINE_STABLE, 0},
    {"current_user", "", "text", current_user, ROUTINE_STABLE, 0},
    {"session_user", "", "text", session_user, ROUTINE_STABLE, 0},
    {"current_database", "", "text", current_database, ROUTINE_STABLE, 0},
    {"pg_has_role", "text text", "bool", has_role, ROUTINE_STABLE, 0},
    {"pg_has_role", "text text text", "bool", has_role, ROUTINE_STABLE, 0},
    {"pg_backend_pid", "", "int4", process_id, ROUTINE_STABLE, 0},
    {"txid_current", "", "int8", transaction_id, ROUTINE_VOLATILE, 0},
    {"pg_current_xact_id", "", "int8", transaction_id, ROUTINE_VOLATILE, 0},
    {"txid_current_if_assigned", "", "int8", transaction_id, ROUTINE_VOLATILE, 1},
    {"pg_current_xact_id_if_assigned", "", "int8", transaction_id, ROUTINE_VOLATILE, 1},
    {"pg_trigger_depth", "", "int4", trigger_depth, ROUTINE_STABLE, 0},
    {"random", "", "float8", random_number, ROUTINE_VOLATILE, 0},
    {"gen_random_bytes", "int4", "bytea", random_bytes, ROUTINE_VOLATILE, 0},
    /* No notification is delivered. */
    {"pg_notify", "text text", "void", nothing, ROUTINE_VOLATILE | ROUTINE_LAX, 0},
    {NULL, NULL, NULL, NULL, 0, 0}};
