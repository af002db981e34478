#include "sim/cli/supervisor.h"

#include "sim/cli/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 20, MEGABYTE = 1024 * 1024, MEMORY_SLACK = 64 * MEGABYTE };

/* After a stop, in seconds without a beat: when to nudge the child, and when to kill it. */
static const double NUDGE_AFTER = 0.2, KILL_AFTER = 2, KILL_SEARCH_AFTER = 30;
/* The first sign of progress, and how often a log gets another. */
static const double PROGRESS_AFTER = 2, PROGRESS_ON_TERMINAL = 0.25, PROGRESS_IN_LOG = 10;

/* A signal handler has nowhere else to write. */
static volatile sig_atomic_t interrupted;

typedef struct Child {
  WorkItem *item; /* NULL: this place is free */
  pid_t pid;
  int pipe;
  GString *reply;
  Heartbeat *heartbeat;
  double started;
  double progress_due;
  uint64_t beats;
  double beat_time;     /* of the last beat or the stop, on the wall clock */
  double beat_cpu_time; /* of the last beat */
  bool killed;
} Child;

typedef struct WorkerPool {
  const Supervision *supervision;
  Child *children;
  size_t size;
  uint64_t max_bytes;
  bool progress_shown;
} WorkerPool;

static double now(void) {
  return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static void note_interrupt(G_GNUC_UNUSED int number) {
  interrupted = true;
}

bool supervisor_was_interrupted(void) {
  return interrupted;
}

static void handle_interrupts(void (*handler)(int)) {
  static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
  for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++)
    sigaction(SIGNALS[i], &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

static _Noreturn void be_child(const Supervision *supervision, const Child *child, int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  handle_interrupts(SIG_IGN);
  signal(SUPERVISOR_NUDGE, SIG_IGN);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  SearchControl control = {.heartbeat = child->heartbeat,
                           .max_states = supervision->limits->states,
                           .max_calls = (uint32_t)supervision->limits->calls};
  json_t *reply = supervision->work(supervision->context, child->item, &control);
  FILE *stream = fdopen(pipe, "w");
  bool sent = json_dumpf(reply, stream, JSON_COMPACT) == 0 && fclose(stream) == 0;
  json_decref(reply);
  problem_clear(&control.problem);
  exit(sent ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void give_up(WorkItem *item, Status status, const char *cause) {
  item->status = status;
  problem_set_at(&item->problem, item->file, item->line, 0, "%s", cause);
}

static void start_child(const WorkerPool *workers, Child *child, WorkItem *item) {
  if (interrupted) {
    give_up(item, STATUS_INCONCLUSIVE, "the run was interrupted before this began");
    return;
  }
  int ends[2] = {-1, -1};
  Heartbeat *heartbeat =
      mmap(NULL, sizeof *heartbeat, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (heartbeat == MAP_FAILED) g_error("out of memory");
  *child = (Child){
      .item = item, .heartbeat = heartbeat, .started = now(), .progress_due = PROGRESS_AFTER};
  fflush(NULL);
  child->pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  if (child->pid == 0) be_child(workers->supervision, child, ends[1]);
  if (child->pid < 0) {
    give_up(item, STATUS_ERROR, g_strerror(errno));
    munmap(heartbeat, sizeof *heartbeat);
    close(ends[0]);
    child->item = NULL;
  } else {
    child->pipe = ends[0];
    child->reply = g_string_new(NULL);
  }
  close(ends[1]);
}

static void explain_death(const Child *child, int status) {
  WorkItem *item = child->item;
  const Heartbeat *heartbeat = child->heartbeat;
  bool inside = heartbeat->activity != ACTIVITY_SEARCH;
  const char *file = inside ? heartbeat->file : item->file;
  int line = inside ? heartbeat->line : item->line;
  g_autofree char *cause = NULL;
  /* Only the kernel, short of memory, would send a SIGKILL that is not ours. */
  item->status =
      WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL ? STATUS_INCONCLUSIVE : STATUS_ERROR;
  const char *who = heartbeat->activity == ACTIVITY_USER_CODE ? heartbeat->title : "riffle";
  if (child->killed)
    cause = heartbeat_to_new_cause(heartbeat);
  else if (WIFSIGNALED(status))
    cause = g_strdup_printf("%s crashed after this line: %s", who, g_strsignal(WTERMSIG(status)));
  else
    cause = g_strdup_printf("%s ended the process, with status %d", who, WEXITSTATUS(status));
  problem_set_at(&item->problem, file, line, 0, "%s", cause);
}

static void reap(Child *child) {
  int status = 0;
  waitpid(child->pid, &status, 0);
  if (status == 0)
    child->item->reply = json_loadb(child->reply->str, child->reply->len, JSON_ALLOW_NUL, NULL);
  if (!child->item->reply) explain_death(child, status);
  close(child->pipe);
  g_string_free(child->reply, TRUE);
  munmap(child->heartbeat, sizeof *child->heartbeat);
  child->item = NULL;
}

static Stop reason_to_stop(const WorkerPool *workers, const Child *child, ProcessUsage usage) {
  const Limits *limits = workers->supervision->limits;
  if (interrupted) return STOP_INTERRUPT;
  if (usage.bytes > workers->max_bytes) return STOP_MEMORY;
  if (now() - child->started > limits->seconds) return STOP_TIMEOUT;
  bool stalled = child->heartbeat->activity != ACTIVITY_SEARCH &&
                 usage.cpu_seconds - child->beat_cpu_time > limits->stall_seconds;
  return stalled ? STOP_STALL : STOP_NONE;
}

static void enforce_limits(const WorkerPool *workers, Child *child, ProcessUsage usage) {
  Heartbeat *heartbeat = child->heartbeat;
  bool searching = heartbeat->activity == ACTIVITY_SEARCH;
  if (heartbeat->beats != child->beats) {
    child->beats = heartbeat->beats;
    child->beat_cpu_time = usage.cpu_seconds;
    child->beat_time = now();
  }
  if (heartbeat->stop == STOP_NONE) {
    heartbeat->stop = reason_to_stop(workers, child, usage);
    child->beat_time = now();
    return;
  }
  double silence = now() - child->beat_time;
  bool swelling = usage.bytes > workers->max_bytes + workers->max_bytes / 4 + MEMORY_SLACK;
  if ((swelling && !searching) || silence > (searching ? KILL_SEARCH_AFTER : KILL_AFTER))
    child->killed = kill(child->pid, SIGKILL) == 0;
  else if (heartbeat->activity == ACTIVITY_USER_CODE && silence > NUDGE_AFTER)
    kill(child->pid, SUPERVISOR_NUDGE);
}

static void show_progress(WorkerPool *workers, Child *child, ProcessUsage usage) {
  double age = now() - child->started;
  if (age < child->progress_due || !child->item->name) return;
  bool terminal = isatty(STDERR_FILENO);
  child->progress_due = age + (terminal ? PROGRESS_ON_TERMINAL : PROGRESS_IN_LOG);
  g_autofree char *name = g_utf8_make_valid(child->item->name, -1);
  g_autofree char *start = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), 32));
  fprintf(stderr, "%s%s: %" G_GUINT64_FORMAT " states, %.0f s, %" G_GUINT64_FORMAT " MB%s",
          terminal ? "\r\033[K" : "", start, child->heartbeat->states, age, usage.bytes / MEGABYTE,
          terminal ? "" : "\n");
  workers->progress_shown = terminal;
}

/* Waits a tick at most, since memory and stalls can only be seen by looking. */
static void tend(WorkerPool *workers) {
  g_autofree struct pollfd *pipes = g_new0(struct pollfd, workers->size);
  for (size_t i = 0; i < workers->size; i++)
    pipes[i] =
        (struct pollfd){workers->children[i].item ? workers->children[i].pipe : -1, POLLIN, 0};
  poll(pipes, workers->size, TICK_MILLISECONDS);
  for (size_t i = 0; i < workers->size; i++) {
    Child *child = &workers->children[i];
    if (!child->item) continue;
    if (pipes[i].revents) {
      char chunk[1 << 16];
      ssize_t length = read(child->pipe, chunk, sizeof chunk);
      if (length > 0)
        g_string_append_len(child->reply, chunk, length);
      else
        reap(child);
    } else {
      ProcessUsage usage = process_usage(child->pid);
      enforce_limits(workers, child, usage);
      show_progress(workers, child, usage);
    }
  }
}

static bool is_done(const WorkItem *item) {
  return item->reply || item->problem.message;
}

void supervise(const Supervision *supervision, WorkItem *items, size_t count) {
  const Limits *limits = supervision->limits;
  size_t size = MAX(MIN(limits->jobs, count), 1);
  g_autofree Child *children = g_new0(Child, size);
  WorkerPool workers = {
      supervision, children, size,
      limits->megabytes ? limits->megabytes * MEGABYTE : machine_spare_bytes() / size, false};
  handle_interrupts(note_interrupt);
  for (size_t started = 0, finished = 0; finished < count;) {
    for (size_t i = 0; i < size && started < count; i++) {
      if (!children[i].item) start_child(&workers, &children[i], &items[started++]);
    }
    if (!is_done(&items[finished])) tend(&workers);
    for (; finished < started && is_done(&items[finished]); finished++) {
      if (workers.progress_shown) fputs("\r\033[K", stderr);
      workers.progress_shown = false;
      supervision->finish(supervision->context, &items[finished]);
    }
  }
}
