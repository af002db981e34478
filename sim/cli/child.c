#include "sim/cli/child.h"

#include "sim/cli/machine.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Order {
  const WorkItem *item;
  uintptr_t last; /* a boolean that leaves no padding */
} Order;

static _Noreturn void send_reply(json_t *reply, int socket, SearchControl *control) {
  FILE *stream = fdopen(socket, "w");
  bool sent = json_dumpf(reply, stream, JSON_COMPACT) == 0 && fclose(stream) == 0;
  json_decref(reply);
  problem_clear(&control->problem);
  exit(sent ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* Waits for a fork and for the next order. The fork is reaped last, as its id may be signalled. */
static Order await_order(const Child *child, pid_t fork_pid) {
  siginfo_t end = {0};
  waitid(P_PID, (id_t)fork_pid, &end, WEXITED | WNOWAIT);
  child->shared->status =
      end.si_code == CLD_EXITED ? W_EXITCODE(end.si_status, 0) : W_EXITCODE(0, end.si_status);
  Order order = {0};
  bool more = write(child->socket, "", 1) == 1 &&
              recv(child->socket, &order, sizeof order, MSG_WAITALL) == sizeof order;
  waitpid(fork_pid, NULL, 0);
  if (!more) _exit(EXIT_SUCCESS);
  return order;
}

/*
 * Fills the holes that loading has left in the heap, and returns the filling as a linked list. A
 * fork that allocated in them would copy a page for each, and more of them the larger its file.
 */
static GSList *fill_heap(void) {
  enum { SMALLEST_CHUNK = 32 };
  GSList *filling = NULL;
  malloc_trim(0);
  for (size_t count = mallinfo2().fordblks / SMALLEST_CHUNK; count > 0; count--)
    filling = memcpy(g_new(GSList, 1), &(GSList){NULL, filling}, sizeof(GSList));
  return filling;
}

static _Noreturn void be_child(const Child *child, const Supervision *supervision, Order order) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  static const int IGNORED[] = {SIGINT, SIGTERM, SIGHUP, SUPERVISOR_NUDGE};
  for (size_t i = 0; i < G_N_ELEMENTS(IGNORED); i++) signal(IGNORED[i], SIG_IGN);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  SearchControl control = {.heartbeat = &child->shared->heartbeat,
                           .max_states = supervision->limits->states,
                           .max_calls = (uint32_t)supervision->limits->calls,
                           .stall_seconds = supervision->limits->stall_seconds,
                           .max_bytes = supervision->limits->megabytes
                                            ? supervision->limits->megabytes << 20
                                            : machine_spare_bytes() / 2};
  void *loaded = supervision->load(supervision->context, order.item, &control);
  /* A fork would lack the threads that a C module has started. */
  const bool may_fork = !order.last && !control.halt && process_usage(getpid()).threads == 1;
  G_GNUC_UNUSED GSList *volatile filling = may_fork ? fill_heap() : NULL;
  pid_t fork_pid = -1;
  while (may_fork && !order.last && fflush(NULL) == 0 && (fork_pid = fork()) > 0) {
    child->shared->working = fork_pid;
    order = await_order(child, fork_pid);
    control.noted_title = control.noted_file = NULL;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  json_t *reply = supervision->work(loaded, order.item, &control);
  /* Freeing takes time in proportion to the file, so only the process that loaded it does. */
  if (fork_pid != 0) supervision->unload(loaded);
  send_reply(reply, child->socket, &control);
}

bool child_start(Child *child, const Supervision *supervision, const WorkItem *item, bool last) {
  g_assert(!child->file);
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return false;
  ChildShared *shared =
      mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) g_error("out of memory");
  fflush(NULL);
  const pid_t pid = fork();
  const int cause = errno;
  if (pid == 0) {
    close(ends[0]);
    be_child(&(Child){item->file, getpid(), ends[1], shared}, supervision, (Order){item, last});
  }
  close(ends[1]);
  if (pid > 0) {
    *child = (Child){item->file, pid, ends[0], shared};
    return true;
  }
  close(ends[0]);
  munmap(shared, sizeof *shared);
  errno = cause;
  return false;
}

void child_send(const Child *child, const WorkItem *item, bool last) {
  g_assert(child->file == item->file);
  child->shared->heartbeat = (Heartbeat){0};
  child->shared->working = 0;
  /* If the child has died, its socket reads as closed. */
  send(child->socket, &(Order){item, last}, sizeof(Order), MSG_NOSIGNAL);
}

pid_t child_working(const Child *child) {
  g_assert(child->file);
  const pid_t working = child->shared->working;
  return working > 0 ? working : child->pid;
}

int child_finish(Child *child) {
  int status = 0;
  /* Other children hold copies of this end, so closing it would not do. */
  shutdown(child->socket, SHUT_WR);
  waitpid(child->pid, &status, 0);
  close(child->socket);
  munmap(child->shared, sizeof *child->shared);
  child->file = NULL;
  return status;
}
