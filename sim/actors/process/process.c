#include "sim/actors/process/process.h"

#include "sim/actors/process/consent.h"
#include "sim/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  MEGABYTE = 1024 * 1024,
  MAX_OUTPUT_BYTES = 16 * MEGABYTE,
  MAX_INPUT_BYTES = 64 * MEGABYTE,
  MAX_SOCKETS = 1000,
  CHUNK_BYTES = 64 * 1024,
  KEEPER_FILES = KEEPER_LIBRARY + 1,
  UPTIME_SECONDS = 1000
};

/* Channels ---------------------------------------------------------------------------------- */

static Channel channel_on(int file) {
  return (Channel){.socket = {.input = g_byte_array_new(), .output = g_byte_array_new()},
                   .file = file};
}

static void close_file(int *file) {
  if (*file >= 0) close(*file);
  *file = -1;
}

static void channel_clear(Channel *channel) {
  close_file(&channel->file);
  g_byte_array_unref(channel->socket.input);
  g_byte_array_unref(channel->socket.output);
}

static void channel_free(void *channel) {
  channel_clear(channel);
  g_free(channel);
}

static bool channel_send(Channel *channel) {
  GByteArray *output = channel->socket.output;
  const ssize_t sent =
      output->len ? send(channel->file, output->data, output->len, MSG_NOSIGNAL) : 0;
  if (sent > 0) g_byte_array_remove_range(output, 0, (guint)sent);
  if (sent < 0 && errno != EAGAIN) g_byte_array_set_size(output, 0);
  if (output->len || !channel->socket.hang_up) return sent > 0;
  close_file(&channel->file);
  return true;
}

/* Whether anything moved. It stops reading once it holds more than `limit` bytes. */
static bool channel_pump(Channel *channel, size_t limit) {
  bool moved = channel->file >= 0 && channel_send(channel);
  while (channel->file >= 0 && channel->socket.input->len <= limit) {
    guint8 chunk[CHUNK_BYTES];
    const ssize_t length = read(channel->file, chunk, sizeof chunk);
    if (length < 0 && errno == EAGAIN) break;
    moved = channel->is_news = true;
    if (length > 0) {
      g_byte_array_append(channel->socket.input, chunk, (guint)length);
    } else {
      channel->socket.ended = true;
      close_file(&channel->file);
    }
  }
  if (channel->file < 0) g_byte_array_set_size(channel->socket.output, 0);
  return moved;
}

/* Starting and ending ------------------------------------------------------------------------ */

static bool listen_for_program(Process *process) {
  SocketAddress address = {.v4 = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}};
  const int file = process->store_listener =
      socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (file < 0 || setsockopt(file, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) != 0 ||
      bind(file, &address.any, sizeof address.v4) != 0 || listen(file, SOMAXCONN) != 0 ||
      getsockname(file, &address.any, &(socklen_t){sizeof address}) != 0)
    return false;
  process->page->store_port = address_port(&address);
  return true;
}

static bool share_page(Process *process, ProcessStart start, int *file) {
  *file = memfd_create("page", MFD_CLOEXEC);
  if (*file < 0 || ftruncate(*file, sizeof(SharedPage)) != 0) return false;
  SharedPage *page = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED, *file, 0);
  if (page == MAP_FAILED) return false;
  page->wall_clock = start.now * (NANOSECONDS / RIFFLE_SECOND);
  /* Java seeds its generators from this clock. */
  page->monotonic_clock =
      UPTIME_SECONDS * NANOSECONDS + (int64_t)(start.seed % (NANOSECONDS / 1000)) * 1000;
  page->seed = start.seed;
  page->mirrored = start.mirrored;
  page->named_port = (uint16_t)strtol(WIRE_PORT, NULL, 10);
  page->may_use_dns = consent_needs_dns(process->launch->command->allowed);
  process->page = page;
  return true;
}

static bool open_pipe(Channel *channel, int *other_end) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return false;
  channel->file = ends[0];
  *other_end = ends[1];
  return fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0;
}

/* Fills in `files`, which the keeper gets under the numbers of their places. */
static bool open_files(Process *process, ProcessStart start, int *files) {
  int pair[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0) return false;
  process->keeper_socket = pair[0];
  files[KEEPER_SOCKET] = pair[1];
  files[STDIN_FILENO] = open("/dev/null", O_RDONLY | O_CLOEXEC);
  return open_pipe(&process->out, &files[STDOUT_FILENO]) &&
         open_pipe(&process->err, &files[STDERR_FILENO]) &&
         share_page(process, start, &files[KEEPER_PAGE]) && listen_for_program(process);
}

/* Returns an errno, or 0. */
static int spawn_keeper(Process *process, const char *keeper, int *files) {
  const Launch *launch = process->launch;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add_many(builder, "keeper", g_get_tmp_dir(), launch->command->folder, launch->file,
                          NULL);
  g_strv_builder_addv(builder, (const char **)launch->command->words);
  g_auto(GStrv) words = g_strv_builder_end(builder);
  g_auto(GStrv) environment = launch_new_environment(launch, process->number);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < KEEPER_FILES; i++) {
    const int out_of_the_way = fcntl(files[i], F_DUPFD_CLOEXEC, KEEPER_FILES);
    close(files[i]);
    posix_spawn_file_actions_adddup2(&actions, files[i] = out_of_the_way, i);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, KEEPER_FILES);
  posix_spawnattr_t attributes;
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  const int error =
      posix_spawn(&process->keeper, keeper, &actions, &attributes, words, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

Process *process_new(const Launch *launch, ProcessStart start, unsigned number, Problem *problem) {
  Process *process = g_new(Process, 1);
  *process = (Process){.launch = launch,
                       .number = number,
                       .family = family_new(),
                       .keeper_socket = -1,
                       .consent = -1,
                       .store_listener = -1,
                       .out = channel_on(-1),
                       .err = channel_on(-1),
                       .http = channel_on(-1),
                       .connections = g_ptr_array_new_with_free_func(channel_free)};
  g_autofree char *keeper = file_beside_program_new("riffle-keeper");
  g_autofree char *library = file_beside_program_new("riffle-preload.so");
  int files[KEEPER_FILES] = {-1, -1, -1, -1, -1, open(library, O_RDONLY | O_CLOEXEC)};
  int error = 0;
  if (files[KEEPER_LIBRARY] < 0)
    problem_set(problem, "cannot open %s: %s", library, g_strerror(errno));
  else if (!open_files(process, start, files))
    problem_set(problem, "cannot open a socket on %s for it: %s", WIRE_HOST, g_strerror(errno));
  else if ((error = spawn_keeper(process, keeper, files)))
    problem_set(problem, "cannot run %s: %s", keeper, g_strerror(error));
  for (int i = 0; i < KEEPER_FILES; i++) close_file(&files[i]);
  family_set_root(process->family, process->keeper);
  if (process->keeper) return process;
  process_free(process);
  return NULL;
}

void process_free(Process *process) {
  if (!process) return;
  close_file(&process->keeper_socket);
  if (process->keeper) waitpid(process->keeper, NULL, 0);
  launch_gather_coverage(process->launch, process->number);
  close_file(&process->consent);
  close_file(&process->store_listener);
  channel_clear(&process->out);
  channel_clear(&process->err);
  channel_clear(&process->http);
  g_ptr_array_unref(process->connections);
  if (process->page) munmap(process->page, sizeof *process->page);
  family_free(process->family);
  g_free(process);
}

/* Pumping ------------------------------------------------------------------------------------ */

static bool hear_keeper(Process *process, Problem *problem) {
  KeeperMessage message;
  _Alignas(struct cmsghdr) char room[CMSG_SPACE(sizeof(int))];
  struct msghdr header = {.msg_iov = &(struct iovec){&message, sizeof message},
                          .msg_iovlen = 1,
                          .msg_control = room,
                          .msg_controllen = sizeof room};
  const ssize_t length = recvmsg(process->keeper_socket, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (length < 0) return false;
  if (length == 0) return problem_set(problem, "the process that watches over it was killed");
  const struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
  if (rights) memcpy(&process->consent, CMSG_DATA(rights), sizeof(int));
  const char *cause = g_strerror(message.value);
  switch (message.event) {
  case KEEPER_CONFINED:
    return rights || problem_set(problem, "riffle has too many open files to watch it");
  case KEEPER_CANNOT_CONFINE:
    return problem_set(problem, "this system does not let riffle confine it with seccomp: %s",
                       cause);
  case KEEPER_CANNOT_ENTER:
    return problem_set(problem, "cannot enter its folder, or make its HOME in %s: %s",
                       g_get_tmp_dir(), cause);
  case KEEPER_CANNOT_RUN:
    return problem_set(problem, "cannot run %s: %s", process->launch->file,
                       message.value == ENOENT ? "the interpreter that it names is not found"
                                               : cause);
  default: process->status = message.value; return process->exited = true;
  }
}

static bool answer_connects(Process *process, Problem *problem) {
  struct pollfd waiting = {process->consent, POLLIN, 0};
  if (poll(&waiting, 1, 0) <= 0) return false;
  if (waiting.revents & POLLIN)
    process->went_outside |=
        consent_answer(process->consent, process->page, process->launch->allowed, problem);
  else
    close_file(&process->consent);
  return true;
}

static bool accept_connection(Process *process, Problem *problem) {
  const int file = accept4(process->store_listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (file < 0)
    return errno != EAGAIN &&
           problem_set(problem, "cannot accept its connection: %s", g_strerror(errno));
  const Channel channel = channel_on(file);
  g_ptr_array_add(process->connections, g_memdup2(&channel, sizeof channel));
  return process->connections->len <= MAX_SOCKETS ||
         problem_set(problem, "it has connected more than %d times", MAX_SOCKETS);
}

static bool pump_limited(Channel *channel, size_t limit, const char *what, Problem *problem) {
  const bool moved = channel_pump(channel, limit);
  if (channel->socket.input->len > limit)
    problem_set(problem, "it floods its %s, with more than %zu MB", what, limit / MEGABYTE);
  return moved;
}

/* Whether anything moved. */
static bool pump(Process *process, Problem *problem) {
  bool moved = hear_keeper(process, problem);
  moved |= answer_connects(process, problem);
  moved |= accept_connection(process, problem);
  moved |= pump_limited(&process->out, MAX_OUTPUT_BYTES, "standard output", problem);
  moved |= pump_limited(&process->err, MAX_OUTPUT_BYTES, "error output", problem);
  moved |= pump_limited(&process->http, MAX_OUTPUT_BYTES, "response", problem);
  for (guint i = 0; i < process->connections->len; i++)
    moved |= pump_limited(process->connections->pdata[i], MAX_INPUT_BYTES, "connection", problem);
  if (*process->page->unknown_host) {
    g_autofree char *host = g_strndup(process->page->unknown_host, MAX_HOST_BYTES);
    consent_refuse(host, problem);
  }
  return moved;
}

bool process_is_quiescent(Process *process, Problem *problem) {
  if (pump(process, problem)) return false;
  const FamilyLook first = family_look(process->family);
  if (!first.asleep || pump(process, problem)) return false;
  const FamilyLook second = family_look(process->family);
  return second.asleep && second.mark == first.mark && !pump(process, problem) && !problem->message;
}

static void add_file(GArray *files, int file, bool writes) {
  const struct pollfd wanted = {file, writes ? POLLIN | POLLOUT : POLLIN, 0};
  if (file >= 0) g_array_append_val(files, wanted);
}

void process_add_files(const Process *process, GArray *files) {
  const int read_only[] = {process->keeper_socket, process->consent, process->store_listener,
                           process->out.file, process->err.file};
  for (size_t i = 0; i < G_N_ELEMENTS(read_only); i++) add_file(files, read_only[i], false);
  add_file(files, process->http.file, process->http.socket.output->len);
  for (guint i = 0; i < process->connections->len; i++) {
    const Channel *channel = process->connections->pdata[i];
    add_file(files, channel->file, channel->socket.output->len);
  }
}

/* Waking it ---------------------------------------------------------------------------------- */

static SharedTimer *next_timer(Process *process) {
  SharedTimer *next = NULL;
  for (SharedTimer *timer = process->page->timers; timer < process->page->timers + MAX_TIMERS;
       timer++) {
    if (timer->state == TIMER_FREE) continue;
    if (!family_has(process->family, timer->process) ||
        tgkill(timer->process, timer->thread, 0) != 0)
      timer->state = TIMER_FREE;
    if (timer->state == TIMER_WAITING &&
        (!next || timer->deadline < next->deadline ||
         (timer->deadline == next->deadline && timer->thread < next->thread)))
      next = timer;
  }
  return next;
}

int64_t process_next_deadline(Process *process) {
  const SharedTimer *timer = next_timer(process);
  return timer ? timer->deadline : INT64_MAX;
}

void process_fire_timer(Process *process) {
  SharedTimer *timer = next_timer(process);
  g_assert(timer);
  /* Some runtimes spin if the clock stands exactly on their deadline. */
  process->page->monotonic_clock = MAX(process->page->monotonic_clock, timer->deadline + 1000);
  timer->state = TIMER_FIRED;
  tgkill(timer->process, timer->thread, WAKE_SIGNAL);
}

void process_signal(Process *process, int number) {
  send(process->keeper_socket, &(char){(char)number}, 1, MSG_NOSIGNAL);
}

bool process_call_server(Process *process, bool on_any_port) {
  const char *port = g_environ_getenv(process->launch->environment, "PORT");
  for (uint32_t i = 0; i < page_listener_count(process->page); i++) {
    const SharedListener *listener = &process->page->listeners[i];
    const SocketAddress address = listener->address;
    if (!listener->listening || !address_is_loopback(&address) ||
        (!on_any_port && listener->asked_port != strtol(port, NULL, 10)))
      continue;
    const int file = process->http.file =
        socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(file, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (connect(file, &address.any, sizeof address) == 0 && fcntl(file, F_SETFL, O_NONBLOCK) == 0)
      return true;
    close_file(&process->http.file);
  }
  return false;
}
