/* The messages that a client sends. Each handler is true once it has dealt with its message. */
#include "sim/actors/postgres_wire/session.h"

#include "sim/actors/postgres_wire/binary.h"
#include "sim/stores/postgres/types/type_oid.h"
#include "sim/stores/statement.h"

#include <string.h>

enum { MAX_MESSAGE_BYTES = 32 << 20, HEADER_BYTES = 5 };

typedef struct Message {
  char type;
  Reader body;
  size_t end; /* its place in the input */
} Message;

WireSession *wire_session_new(riffle_pool *pool, WireSocket *socket, Problem *problem) {
  WireSession *session = g_new(WireSession, 1);
  *session = (WireSession){.pool = pool,
                           .problem = problem,
                           .socket = socket,
                           .arena = arena_new(),
                           .held = g_byte_array_new(),
                           .status = BLOCK_NONE,
                           .statements = g_hash_table_new(g_str_hash, g_str_equal),
                           .portals = g_hash_table_new(g_str_hash, g_str_equal),
                           .savepoints = g_ptr_array_new()};
  return session;
}

void wire_session_free(WireSession *session) {
  arena_free(session->arena);
  g_byte_array_unref(session->held);
  g_queue_clear(&session->settings);
  g_queue_clear(&session->script);
  g_hash_table_unref(session->statements);
  g_hash_table_unref(session->portals);
  g_ptr_array_unref(session->savepoints);
  g_free(session);
}

/* False if the message at this place has not all come, or is refused. */
static bool message_at(WireSession *session, size_t place, Message *message) {
  const GByteArray *input = session->socket->input;
  if (input->len - place < HEADER_BYTES) return false;
  Reader reader = {input->data + place, input->data + input->len, false};
  message->type = (char)read_integer(&reader, 1);
  const int64_t length = read_integer(&reader, 4);
  if (!message->type || !strchr("QPBDECHSXdcf", message->type))
    session_refuse(session, "its type is 0x%02x", (uint8_t)message->type);
  else if (length < 4 || length > MAX_MESSAGE_BYTES)
    session_refuse(session, "the length of a '%c' message is not from 4 bytes to 32 MB",
                   message->type);
  message->body = read_part(&reader, length - 4);
  message->end = (size_t)(reader.at - input->data);
  return !reader.failed && !session->problem->message;
}

static bool is_well_formed(WireSession *session, const Message *message) {
  if (!reader_is_spent(&message->body))
    session_refuse(session, "the parts of a '%c' message do not fit its length", message->type);
  return !session->problem->message;
}

/* An error in the use of the protocol is a mistake, as one in SQL is. */
static void *find(WireSession *session, GHashTable *table, const char *name) {
  void *found = g_hash_table_lookup(table, name);
  if (!found)
    problem_set(session->problem, "%s \"%s\" does not exist",
                table == session->portals ? "portal" : "prepared statement", name);
  return found;
}

static void keep(const WireSession *session, GHashTable *table, const char *name, void *item) {
  g_hash_table_insert(table, (void *)riffle_string(session->pool, name)->text, item);
}

static Prepared *prepare(WireSession *session, const GArray *statements, guint index) {
  Prepared *prepared = ARENA_NEW(session->arena, Prepared, 1);
  prepared->sql =
      index < statements->len ? g_array_index(statements, Sql, index) : (Sql){.tag = ""};
  return prepared;
}

static Portal *portal_of(WireSession *session, Prepared *prepared) {
  return arena_copy(session->arena, &(Portal){.prepared = prepared}, sizeof(Portal));
}

static bool handle_sync(WireSession *session) {
  if (!session_end_implicit_block(session)) return false;
  session->skips = false;
  if (session->status == BLOCK_NONE) g_hash_table_remove_all(session->portals);
  pg_reply_ready(session);
  return true;
}

static bool handle_query(WireSession *session, Message *message) {
  const char *text = read_string(&message->body);
  if (!is_well_formed(session, message)) return false;
  if (!session->has_script) {
    g_autoptr(GArray) statements =
        sql_split_new(session->pool, text, session->savepoints, session->problem);
    for (guint i = 0; statements && i < MAX(statements->len, 1); i++)
      g_queue_push_tail(&session->script, portal_of(session, prepare(session, statements, i)));
    session->has_script = true;
  }
  for (Portal *portal; (portal = g_queue_peek_head(&session->script));
       g_queue_pop_head(&session->script)) {
    const bool is_last = session->script.length == 1;
    /* The last statement has not succeeded until its transaction has committed. */
    if (!session_run(session, portal, is_last) || (is_last && !session_end_implicit_block(session)))
      return false;
    if (session->skips) continue;
    const riffle_value *columns = riffle_find(portal->result, "columns");
    if (columns) pg_reply_columns(session, columns, NULL);
    pg_reply_rows(session, portal, 0);
  }
  session->has_script = !handle_sync(session);
  return !session->has_script;
}

static const riffle_value *parameter_of(riffle_pool *pool, int64_t oid, const riffle_value *text) {
  return RIFFLE_LIST_OF(pool, riffle_integer(pool, oid == OID_UNKNOWN ? 0 : oid), text);
}

static bool handle_parse(WireSession *session, Message *message) {
  riffle_pool *pool = session->pool;
  const char *name = read_string(&message->body);
  const char *text = read_string(&message->body);
  Reader oids = read_part(&message->body, (int64_t)read_count(&message->body) * 4);
  if (!is_well_formed(session, message)) return false;
  g_autoptr(GArray) statements = sql_split_new(pool, text, session->savepoints, session->problem);
  if (!statements) return false;
  if (statements->len > 1)
    return problem_set(session->problem,
                       "cannot insert multiple commands into a prepared statement");
  Prepared *prepared = prepare(session, statements, 0);
  const size_t count = MAX(prepared->sql.parameter_count, reader_left(&oids) / 4);
  g_autofree const riffle_value **declared = g_new(const riffle_value *, count);
  for (size_t i = 0; i < count; i++)
    declared[i] = parameter_of(pool, (uint32_t)read_integer(&oids, 4), NULL);
  prepared->declared = count ? riffle_list(pool, declared, count) : NULL;
  keep(session, session->statements, name, prepared);
  pg_reply_bare(session, '1');
  return true;
}

static const riffle_value *read_formats(WireSession *session, Reader *body) {
  const size_t count = read_count(body);
  g_autofree char *formats = g_malloc0(count + 1);
  for (size_t i = 0; i < count; i++) formats[i] = (char)(read_integer(body, 2) != 0);
  return riffle_text(session->pool, RIFFLE_BYTES, formats, count);
}

/* The text of a binary parameter. NULL on a problem, or if the store must first give its type. */
static const riffle_value *decode(WireSession *session, Prepared *prepared, size_t index,
                                  Reader value) {
  const int64_t oid = prepared->declared->items[index]->items[PARAMETER_OID]->integer;
  const PgType *type = pgtype_of_builtin_oid(session->pool, (uint32_t)oid);
  if (!type && (!session_describe(session, prepared) || session->skips)) return NULL;
  if (!type) {
    const riffle_value *described =
        riffle_item(riffle_find(prepared->description, "parameters"), index);
    type = pgtype_of_builtin_oid(
        session->pool, (uint32_t)riffle_as_integer(riffle_item(described, COLUMN_SHAPE), 0));
  }
  g_autoptr(GString) text = g_string_new(NULL);
  if (!binary_exists(type))
    problem_set(session->problem,
                "the binary format is not supported for the type of $%zu; send it as text",
                index + 1);
  else if (!binary_to_text(session->pool, type, value, text))
    session_refuse(session, "incorrect binary data format in parameter $%zu", index + 1);
  return session->problem->message
             ? NULL
             : riffle_text(session->pool, RIFFLE_STRING, text->str, text->len);
}

static bool handle_bind(WireSession *session, Message *message) {
  riffle_pool *pool = session->pool;
  Reader *body = &message->body;
  const char *name = read_string(body);
  const char *statement = read_string(body);
  const riffle_value *formats = read_formats(session, body);
  const size_t count = read_count(body);
  Prepared *prepared = body->failed ? NULL : find(session, session->statements, statement);
  if (!prepared) return is_well_formed(session, message);
  const size_t wanted = prepared->declared ? prepared->declared->length : 0;
  if (count != wanted)
    return problem_set(session->problem, "`%.200s` takes %zu parameters, but was given %zu",
                       riffle_as_string(prepared->sql.text, ""), wanted, count);
  g_autofree const riffle_value **parameters = g_new0(const riffle_value *, count);
  for (size_t i = 0; i < count && !body->failed; i++) {
    const int64_t length = read_integer(body, 4);
    const Reader value = read_part(body, length == -1 ? 0 : length);
    const riffle_value *text = riffle_null();
    if (length != -1 && !body->failed)
      text = format_is_binary(formats, i)
                 ? decode(session, prepared, i, value)
                 : riffle_text(pool, RIFFLE_STRING, (const char *)value.at, (size_t)length);
    if (!text) return session->skips;
    parameters[i] =
        parameter_of(pool, prepared->declared->items[i]->items[PARAMETER_OID]->integer, text);
  }
  Portal *portal = portal_of(session, prepared);
  portal->formats = read_formats(session, body);
  if (!is_well_formed(session, message)) return false;
  portal->parameters = count ? riffle_list(pool, parameters, count) : NULL;
  keep(session, session->portals, name, portal);
  pg_reply_bare(session, '2');
  return true;
}

/* Whether the Sync that ends this pipeline has come, with nothing to run before it. */
static bool is_last(WireSession *session, Message message) {
  while (message_at(session, message.end, &message) && !strchr("EQ", message.type)) {
    if (message.type == 'S') return true;
  }
  return false;
}

static bool describe_portal(WireSession *session, const Message *message, const char *name) {
  Portal *portal = find(session, session->portals, name);
  Message next;
  if (!portal) return false;
  /* Running it tells its columns too, which saves a call. */
  const bool runs_next = message_at(session, message->end, &next) && next.type == 'E' &&
                         g_str_equal(read_string(&next.body), name);
  if (runs_next ? !session_run(session, portal, is_last(session, next))
                : !portal->has_run && !session_describe(session, portal->prepared))
    return false;
  const riffle_value *known = portal->has_run ? portal->result : portal->prepared->description;
  if (!session->skips) pg_reply_columns(session, riffle_find(known, "columns"), portal->formats);
  return true;
}

static bool handle_describe_or_close(WireSession *session, Message *message) {
  const int64_t kind = read_integer(&message->body, 1);
  const char *name = read_string(&message->body);
  message->body.failed |= kind != 'S' && kind != 'P';
  if (!is_well_formed(session, message)) return false;
  if (message->type == 'C') {
    g_hash_table_remove(kind == 'S' ? session->statements : session->portals, name);
    pg_reply_bare(session, '3');
    return true;
  }
  if (kind == 'P') return describe_portal(session, message, name);
  Prepared *prepared = find(session, session->statements, name);
  if (!prepared || !session_describe(session, prepared)) return false;
  if (session->skips) return true;
  pg_reply_parameters(session, riffle_find(prepared->description, "parameters"));
  pg_reply_columns(session, riffle_find(prepared->description, "columns"), NULL);
  return true;
}

static bool handle_execute(WireSession *session, Message *message) {
  const char *name = read_string(&message->body);
  const int64_t limit = read_integer(&message->body, 4);
  Portal *portal = is_well_formed(session, message) ? find(session, session->portals, name) : NULL;
  if (!portal || !session_run(session, portal, portal->has_run || is_last(session, *message)))
    return false;
  if (!session->skips) pg_reply_rows(session, portal, (size_t)MAX(limit, 0));
  return true;
}

static bool handle(WireSession *session, Message *message) {
  if (message->type == 'X') return session->has_ended = session->socket->hang_up = true;
  if (message->type == 'S') return is_well_formed(session, message) && handle_sync(session);
  if (session->skips && !session->has_script) return true;
  switch (message->type) {
  case 'Q': return handle_query(session, message);
  case 'P': return handle_parse(session, message);
  case 'B': return handle_bind(session, message);
  case 'D':
  case 'C': return handle_describe_or_close(session, message);
  case 'E': return handle_execute(session, message);
  case 'H': pg_reply_flush(session); return true;
  /* PostgreSQL too ignores what is left of a COPY. */
  default: return true;
  }
}

void wire_session_advance(WireSession *session) {
  GByteArray *input = session->socket->input;
  Message message;
  while (!session->purpose && !session->has_ended && !session->problem->message) {
    if (!session->has_started) {
      if (!session_start(session)) break;
    } else if (!message_at(session, session->read, &message)) {
      break;
    } else if (handle(session, &message)) {
      session->read = message.end;
    }
  }
  if (session->read > input->len / 2) {
    g_byte_array_remove_range(input, 0, (guint)session->read);
    session->read = 0;
  }
  if (session->purpose || session->has_ended || !session->socket->ended) return;
  if (session->read < input->len)
    session_refuse(session, "it closed the connection in the middle of one");
  session->has_ended = true;
}
