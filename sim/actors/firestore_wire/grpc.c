/* gRPC: each HTTP/2 stream is one call, whose messages have a flag and a length in front. */
#include "sim/actors/firestore_wire/port.h"
#include "sim/actors/firestore_wire/rpc.h"

#include <nghttp2/nghttp2.h>
#include <string.h>

/* Clients take 8 KiB of trailers, and escaping can triple a message. */
enum { PREFIX_BYTES = 5, MAX_MESSAGE_TEXT = 2500, MAX_STREAMS = 10000 };

#define HEADER(name, value)                                                                        \
  (nghttp2_nv) {                                                                                   \
    (uint8_t *)(name), (uint8_t *)(value), strlen(name), strlen(value), NGHTTP2_NV_FLAG_NONE       \
  }

typedef struct Channel {
  const Protocol *protocol;
  ApiService *service;
  WireSocket *socket;
  nghttp2_session *session;
  GQueue streams;
  size_t unread, unsent; /* the bytes in all the streams */
} Channel;

typedef struct Stream {
  GList link;
  Channel *channel;
  int32_t id;
  char *path, *authorization;
  Rpc *rpc; /* or NULL, until the headers are complete */
  GByteArray *input, *output;
  size_t sent; /* of `output` */
  bool responded;
  char *status, *message; /* NULL until the call has finished */
} Stream;

static ssize_t read_output(nghttp2_session *session, int32_t id, uint8_t *buffer, size_t room,
                           uint32_t *flags, nghttp2_data_source *source,
                           G_GNUC_UNUSED void *context) {
  Stream *stream = source->ptr;
  const size_t length = MIN(room, stream->output->len - stream->sent);
  if (length > 0) memcpy(buffer, stream->output->data + stream->sent, length);
  stream->sent += length;
  if (stream->sent < stream->output->len) return (ssize_t)length;
  stream->channel->unsent -= stream->sent;
  stream->sent = 0;
  g_byte_array_set_size(stream->output, 0);
  if (!stream->status) return length > 0 ? (ssize_t)length : NGHTTP2_ERR_DEFERRED;
  *flags |= NGHTTP2_DATA_FLAG_EOF | NGHTTP2_DATA_FLAG_NO_END_STREAM;
  const nghttp2_nv trailers[] = {HEADER("grpc-status", stream->status),
                                 HEADER("grpc-message", stream->message)};
  nghttp2_submit_trailer(session, id, trailers, G_N_ELEMENTS(trailers));
  return (ssize_t)length;
}

/* A call that fails before any reply has only trailers. */
static void respond(Stream *stream) {
  nghttp2_session *session = stream->channel->session;
  const nghttp2_nv headers[] = {HEADER(":status", "200"),
                                HEADER("content-type", "application/grpc"),
                                HEADER("grpc-status", stream->status ? stream->status : ""),
                                HEADER("grpc-message", stream->message ? stream->message : "")};
  if (stream->responded)
    nghttp2_session_resume_data(session, stream->id);
  else if (stream->status)
    nghttp2_submit_response(session, stream->id, headers, G_N_ELEMENTS(headers), NULL);
  else
    nghttp2_submit_response(session, stream->id, headers, 2,
                            &(nghttp2_data_provider){{.ptr = stream}, read_output});
  stream->responded = true;
}

static void send_message(void *context, const ProtobufCMessageDescriptor *type, json_t *message) {
  Stream *stream = context;
  Channel *channel = stream->channel;
  channel->socket->hang_up |= channel->unsent > PORT_MAX_UNSENT_BYTES;
  if (channel->socket->hang_up) return;
  GByteArray *output = stream->output;
  const guint start = output->len;
  g_byte_array_append(output, (const guint8[PREFIX_BYTES]){0}, PREFIX_BYTES);
  Flaw flaw = {0};
  if (!transcode_append_bytes(output, type, message, &flaw))
    g_error("a reply is malformed: %s", flaw.problem.message);
  const guint32 length = GUINT32_TO_BE(output->len - start - PREFIX_BYTES);
  memcpy(output->data + start + 1, &length, sizeof length);
  channel->unsent += output->len - start;
  respond(stream);
}

static void finish(void *context, const char *code, const char *message) {
  Stream *stream = context;
  g_autofree char *start =
      g_utf8_make_valid(message, (gssize)MIN(strlen(message), MAX_MESSAGE_TEXT));
  stream->status = g_strdup_printf("%d", status_to_grpc(code));
  stream->message = g_uri_escape_string(g_strstrip(start), " !\"#$&'()*+,/:;<=>?@[\\]^`{|}", FALSE);
  respond(stream);
}

static int begin_stream(nghttp2_session *session, const nghttp2_frame *frame, void *context) {
  if (frame->headers.cat != NGHTTP2_HCAT_REQUEST) return 0;
  Channel *channel = context;
  Stream *stream = g_new(Stream, 1);
  *stream = (Stream){.link.data = stream,
                     .channel = channel,
                     .id = frame->hd.stream_id,
                     .input = g_byte_array_new(),
                     .output = g_byte_array_new()};
  g_queue_push_tail_link(&channel->streams, &stream->link);
  return nghttp2_session_set_stream_user_data(session, stream->id, stream);
}

static void free_stream(Stream *stream) {
  Channel *channel = stream->channel;
  if (stream->rpc) rpc_leave(stream->rpc);
  g_queue_unlink(&channel->streams, &stream->link);
  channel->unread -= stream->input->len;
  channel->unsent -= stream->output->len;
  g_byte_array_unref(stream->input);
  g_byte_array_unref(stream->output);
  g_free(stream->path);
  g_free(stream->authorization);
  g_free(stream->status);
  g_free(stream->message);
  g_free(stream);
}

static int close_stream(nghttp2_session *session, int32_t id, G_GNUC_UNUSED uint32_t error,
                        G_GNUC_UNUSED void *context) {
  Stream *stream = nghttp2_session_get_stream_user_data(session, id);
  nghttp2_session_set_stream_user_data(session, id, NULL);
  if (stream) free_stream(stream);
  return 0;
}

static int take_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                       G_GNUC_UNUSED size_t name_length, const uint8_t *value, size_t length,
                       G_GNUC_UNUSED uint8_t flags, G_GNUC_UNUSED void *context) {
  Stream *stream = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
  if (!stream || stream->rpc) return 0;
  char **kept = g_str_equal(name, ":path")           ? &stream->path
                : g_str_equal(name, "authorization") ? &stream->authorization
                                                     : NULL;
  if (kept && !*kept) *kept = g_utf8_make_valid((const char *)value, (gssize)length);
  return 0;
}

static void begin_call(Stream *stream) {
  static const char SERVICE[] = "/google.firestore.v1.Firestore/";
  const char *method = stream->path ? stream->path : "a call without a path";
  if (g_str_has_prefix(method, SERVICE)) method += strlen(SERVICE);
  stream->rpc = rpc_begin(stream->channel->service, method, stream->authorization,
                          (Replier){send_message, finish, stream, stream->channel});
  g_clear_pointer(&stream->path, g_free);
  g_clear_pointer(&stream->authorization, g_free);
}

static int take_frame(nghttp2_session *session, const nghttp2_frame *frame,
                      G_GNUC_UNUSED void *context) {
  Stream *stream = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
  if (!stream || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA)) return 0;
  if (!stream->rpc) begin_call(stream);
  if (!(frame->hd.flags & NGHTTP2_FLAG_END_STREAM)) return 0;
  if (stream->input->len > 0)
    rpc_reject(stream->rpc, CODE_INVALID, "the last message is cut short");
  rpc_end_requests(stream->rpc);
  return 0;
}

/* Hands on the messages that are complete, and returns how many bytes they took. */
static guint take_messages(const Stream *stream) {
  const GByteArray *input = stream->input;
  guint taken = 0;
  while (!stream->status && input->len - taken >= PREFIX_BYTES) {
    const guint8 *prefix = input->data + taken;
    guint32 length = 0;
    memcpy(&length, prefix + 1, sizeof length);
    length = GUINT32_FROM_BE(length);
    if (*prefix)
      rpc_reject(stream->rpc, CODE_UNIMPLEMENTED, "compressed messages");
    else if (length > MESSAGE_MAX_BYTES)
      rpc_reject(stream->rpc, CODE_INVALID, "a message takes over 16 MiB");
    else if (input->len - taken - PREFIX_BYTES < length)
      break;
    else
      rpc_receive_bytes(stream->rpc, prefix + PREFIX_BYTES, length);
    taken += PREFIX_BYTES + length;
  }
  return stream->status ? input->len : taken;
}

static int take_data(nghttp2_session *session, G_GNUC_UNUSED uint8_t flags, int32_t id,
                     const uint8_t *data, size_t length, void *context) {
  Channel *channel = context;
  const Stream *stream = nghttp2_session_get_stream_user_data(session, id);
  if (!stream || !stream->rpc) return 0;
  g_byte_array_append(stream->input, data, (guint)length);
  const guint taken = take_messages(stream);
  if (taken > 0) g_byte_array_remove_range(stream->input, 0, taken);
  channel->unread = channel->unread + length - taken;
  return channel->unread > PORT_MAX_UNREAD_BYTES ? NGHTTP2_ERR_CALLBACK_FAILURE : 0;
}

static void *channel_open(ApiService *service, WireSocket *socket) {
  Channel *channel = g_new(Channel, 1);
  *channel = (Channel){.protocol = &GRPC_PROTOCOL, .service = service, .socket = socket};
  nghttp2_session_callbacks *callbacks = NULL;
  nghttp2_session_callbacks_new(&callbacks);
  nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, begin_stream);
  nghttp2_session_callbacks_set_on_header_callback(callbacks, take_header);
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, take_data);
  nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, take_frame);
  nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, close_stream);
  nghttp2_session_server_new(&channel->session, callbacks, channel);
  nghttp2_session_callbacks_del(callbacks);
  const nghttp2_settings_entry settings[] = {
      {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, MAX_STREAMS},
      {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, MESSAGE_MAX_BYTES}};
  nghttp2_submit_settings(channel->session, NGHTTP2_FLAG_NONE, settings, G_N_ELEMENTS(settings));
  nghttp2_session_set_local_window_size(channel->session, NGHTTP2_FLAG_NONE, 0, MESSAGE_MAX_BYTES);
  return channel;
}

static void channel_receive(void *state) {
  const Channel *channel = state;
  GByteArray *input = channel->socket->input;
  if (input->len > 0 && nghttp2_session_mem_recv(channel->session, input->data, input->len) < 0)
    channel->socket->hang_up = true;
  g_byte_array_set_size(input, 0);
}

static bool channel_flush(void *state) {
  const Channel *channel = state;
  WireSocket *socket = channel->socket;
  const uint8_t *bytes = NULL;
  ssize_t length = 0;
  while (!socket->hang_up && (length = nghttp2_session_mem_send(channel->session, &bytes)) > 0)
    g_byte_array_append(socket->output, bytes, (guint)length);
  socket->hang_up |= length < 0 || (!nghttp2_session_want_read(channel->session) &&
                                    !nghttp2_session_want_write(channel->session));
  return false;
}

static void channel_free(void *state) {
  Channel *channel = state;
  while (channel->streams.head) free_stream(channel->streams.head->data);
  const GPtrArray *lanes = channel->service->lanes;
  for (guint i = 0; i < lanes->len; i++) {
    Lane *lane = lanes->pdata[i];
    if (lane->channel == channel) lane_abandon(lane);
  }
  nghttp2_session_del(channel->session);
  g_free(channel);
}

const Protocol GRPC_PROTOCOL = {channel_open, channel_receive, channel_flush, channel_free};
