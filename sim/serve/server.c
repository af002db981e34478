#include "sim/serve/server.h"

#include "sim/actors/firestore_wire/port.h"

#include <errno.h>
#include <glib-unix.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

enum { READ_BYTES = 64 * 1024, MICROS_PER_MILLI = 1000 };

typedef struct Peer {
  GList link;
  Server *server;
  WireSocket socket;
  int descriptor;
  guint reader, writer; /* sources, or 0 */
} Peer;

/* For IPv4 and for IPv6, since `localhost` may be either. */
typedef struct Door {
  int descriptor; /* or -1 */
  guint source;
} Door;

struct Server {
  Databases *databases;
  ApiService *service;
  ServerHook *worked;
  void *context;
  uint16_t port;
  Door doors[2];
  GQueue peers; /* the one that has been quiet longest comes first */
  guint timer;
};

static void work(Server *server);

static void free_peer(Peer *peer) {
  port_drop(&peer->socket);
  g_queue_unlink(&peer->server->peers, &peer->link);
  g_clear_handle_id(&peer->reader, g_source_remove);
  g_clear_handle_id(&peer->writer, g_source_remove);
  close(peer->descriptor);
  g_byte_array_unref(peer->socket.input);
  g_byte_array_unref(peer->socket.output);
  g_free(peer);
}

/* Each change gets a time of its own, even if the system's clock is set back. */
static void read_clock(const Server *server) {
  ApiService *service = server->service;
  service->now = MAX(g_get_real_time(), MAX(service->now, service->clock) + 1);
}

static gboolean on_writable(G_GNUC_UNUSED int descriptor, G_GNUC_UNUSED GIOCondition condition,
                            void *context) {
  Peer *peer = context;
  peer->writer = 0;
  work(peer->server);
  return G_SOURCE_REMOVE;
}

/* False if the connection is over. */
static bool send_output(Peer *peer) {
  GByteArray *output = peer->socket.output;
  if (output->len > 0 && !peer->writer) {
    const ssize_t sent = send(peer->descriptor, output->data, output->len, MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) return false;
    g_byte_array_remove_range(output, 0, (guint)MAX(sent, 0));
    if (output->len > 0)
      peer->writer = g_unix_fd_add(peer->descriptor, G_IO_OUT, on_writable, peer);
  }
  return output->len > 0 ? output->len <= PORT_MAX_UNSENT_BYTES : !peer->socket.hang_up;
}

static gboolean on_timer(void *context) {
  Server *server = context;
  server->timer = 0;
  work(server);
  return G_SOURCE_REMOVE;
}

static void work(Server *server) {
  riffle_time due = 0;
  for (bool again = true; again;) {
    read_clock(server);
    due = databases_work(server->databases);
    again = false;
    for (GList *link = server->peers.head; link;) {
      Peer *peer = link->data;
      link = link->next;
      again |= port_flush(&peer->socket);
      if (send_output(peer)) continue;
      free_peer(peer);
      again = true;
    }
  }
  g_clear_handle_id(&server->timer, g_source_remove);
  if (due)
    server->timer = g_timeout_add((guint)((due - server->service->now) / MICROS_PER_MILLI + 1),
                                  on_timer, server);
  server->worked(server->context);
}

static gboolean on_readable(int descriptor, G_GNUC_UNUSED GIOCondition condition, void *context) {
  Peer *peer = context;
  Server *server = peer->server;
  guint8 bytes[READ_BYTES];
  const ssize_t length = read(descriptor, bytes, sizeof bytes);
  if (length < 0 && (errno == EAGAIN || errno == EINTR)) return G_SOURCE_CONTINUE;
  if (length > 0) g_byte_array_append(peer->socket.input, bytes, (guint)length);
  peer->socket.ended = length <= 0;
  if (length <= 0) peer->reader = 0;
  g_queue_unlink(&server->peers, &peer->link);
  g_queue_push_tail_link(&server->peers, &peer->link);
  read_clock(server);
  port_receive(server->service, &peer->socket);
  work(server);
  return length > 0;
}

static gboolean on_knock(int door, G_GNUC_UNUSED GIOCondition condition, void *context) {
  Server *server = context;
  const int descriptor = accept4(door, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (descriptor < 0) {
    if ((errno == EMFILE || errno == ENFILE) && server->peers.head)
      free_peer(server->peers.head->data);
    return G_SOURCE_CONTINUE;
  }
  setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  Peer *peer = g_new(Peer, 1);
  *peer = (Peer){.link.data = peer,
                 .server = server,
                 .socket = {.input = g_byte_array_new(), .output = g_byte_array_new()},
                 .descriptor = descriptor,
                 .reader = g_unix_fd_add(descriptor, G_IO_IN, on_readable, peer)};
  g_queue_push_tail_link(&server->peers, &peer->link);
  return G_SOURCE_CONTINUE;
}

static bool open_door(Server *server, Door *door, struct sockaddr *address, socklen_t length) {
  door->descriptor = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (door->descriptor < 0 ||
      setsockopt(door->descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
      bind(door->descriptor, address, length) != 0 || listen(door->descriptor, SOMAXCONN) != 0 ||
      getsockname(door->descriptor, address, &length) != 0)
    return false;
  door->source = g_unix_fd_add(door->descriptor, G_IO_IN, on_knock, server);
  return true;
}

Server *server_new(Databases *databases, uint16_t port, ServerHook *worked, void *context,
                   Problem *problem) {
  g_autoptr(Server) server = g_new(Server, 1);
  *server = (Server){databases, databases_service(databases), worked, context,
                     .doors = {{.descriptor = -1}, {.descriptor = -1}}};
  struct sockaddr_in four = {
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  bool listens = open_door(server, &server->doors[0], (struct sockaddr *)&four, sizeof four);
  struct sockaddr_in6 six = {
      .sin6_family = AF_INET6, .sin6_port = four.sin_port, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
  /* A machine may have no IPv6. But tests that name a port must not reach another server on it. */
  if (listens && !open_door(server, &server->doors[1], (struct sockaddr *)&six, sizeof six))
    listens = errno != EADDRINUSE || port == 0;
  if (!listens) {
    problem_set(problem, "cannot listen on port %u: %s", port, g_strerror(errno));
    return NULL;
  }
  server->port = ntohs(four.sin_port);
  return g_steal_pointer(&server);
}

void server_free(Server *server) {
  while (server->peers.head) free_peer(server->peers.head->data);
  for (Door *door = server->doors; door < server->doors + G_N_ELEMENTS(server->doors); door++) {
    g_clear_handle_id(&door->source, g_source_remove);
    if (door->descriptor >= 0) close(door->descriptor);
  }
  g_clear_handle_id(&server->timer, g_source_remove);
  g_free(server);
}

uint16_t server_port(const Server *server) {
  return server->port;
}
