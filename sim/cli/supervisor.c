#include "sim/cli/supervisor.h"

#include "sim/cli/child.h"
#include "sim/cli/machine.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 20, MEGABYTE = 1024 * 1024, MEMORY_SLACK = 64 * MEGABYTE };

/* After a stop, in seconds without a beat: when to nudge the child, and when to kill it. */
static const double NUDGE_AFTER = 0.2, KILL_AFTER = 2, KILL_SEARCH_AFTER = 30;
/* The first sign of progress, and how often a log gets another. */
static const double PROGRESS_AFTER = 2, PROGRESS_ON_TERMINAL = 0.25, PROGRESS_IN_LOG = 10;

/* A signal handler has nowhere else to write. */
static volatile sig_atomic_t interrupted;

/* A place for one item at a time. */
typedef struct Seat {
  WorkItem *item; /* NULL: this place is free */
  Child child;
  GString *reply;
  Heartbeat *heartbeat;
  double started;
  double progress_due;
  uint64_t beats;
  double beat_time;     /* of the last beat or the stop, on the wall clock */
  double beat_cpu_time; /* of the last beat */
  bool killed;
} Seat;

typedef struct WorkerPool {
  const Supervision *supervision;
  Seat *seats;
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

static void give_up(WorkItem *item, Status status, const char *cause) {
  item->status = status;
  problem_set_at(&item->problem, item->file, item->line, 0, "%s", cause);
}

static void start_item(const WorkerPool *workers, Seat *seat, WorkItem *item, bool last_of_file) {
  if (interrupted) {
    give_up(item, STATUS_INCONCLUSIVE, "the run was interrupted before this began");
    return;
  }
  Child child = seat->child;
  if (child.file && child.file != item->file) child_finish(&child);
  *seat = (Seat){.child = child, .started = now(), .progress_due = PROGRESS_AFTER};
  if (child.file) {
    child_send(&child, item, last_of_file);
  } else if (!child_start(&seat->child, workers->supervision, item, last_of_file)) {
    give_up(item, STATUS_ERROR, g_strerror(errno));
    return;
  }
  seat->item = item;
  seat->heartbeat = &seat->child.shared->heartbeat;
  seat->reply = g_string_new(NULL);
}

static void explain_death(const Seat *seat, const Heartbeat *heartbeat, int status) {
  WorkItem *item = seat->item;
  bool inside = heartbeat->activity != ACTIVITY_SEARCH;
  const char *file = inside ? heartbeat->file : item->file;
  int line = inside ? heartbeat->line : item->line;
  g_autofree char *cause = NULL;
  /* Only the kernel, short of memory, would send a SIGKILL that is not ours. */
  item->status =
      WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL ? STATUS_INCONCLUSIVE : STATUS_ERROR;
  const char *who = heartbeat->activity == ACTIVITY_USER_CODE ? heartbeat->title : "riffle";
  if (seat->killed)
    cause = heartbeat_to_new_cause(heartbeat);
  else if (WIFSIGNALED(status))
    cause = g_strdup_printf("%s crashed after this line: %s", who, g_strsignal(WTERMSIG(status)));
  else
    cause = g_strdup_printf("%s ended the process, with status %d", who, WEXITSTATUS(status));
  problem_set_at(&item->problem, file, line, 0, "%s", cause);
}

static void read_reply(Seat *seat) {
  char chunk[1 << 16];
  const ssize_t length = read(seat->child.socket, chunk, sizeof chunk);
  const bool fork_ended = length > 0 && chunk[length - 1] == '\0';
  if (length > 0) g_string_append_len(seat->reply, chunk, length - fork_ended);
  if (length > 0 && !fork_ended) return;
  const Heartbeat last = *seat->heartbeat;
  const int status = fork_ended ? seat->child.shared->status : child_finish(&seat->child);
  if (status == 0)
    seat->item->reply = json_loadb(seat->reply->str, seat->reply->len, JSON_ALLOW_NUL, NULL);
  if (!seat->item->reply) explain_death(seat, &last, status);
  g_string_free(seat->reply, TRUE);
  seat->item = NULL;
}

static Stop reason_to_stop(const WorkerPool *workers, const Seat *seat, ProcessUsage usage) {
  const Limits *limits = workers->supervision->limits;
  if (interrupted) return STOP_INTERRUPT;
  if (usage.bytes > workers->max_bytes) return STOP_MEMORY;
  if (now() - seat->started > limits->seconds) return STOP_TIMEOUT;
  bool stalled = seat->heartbeat->activity != ACTIVITY_SEARCH &&
                 usage.cpu_seconds - seat->beat_cpu_time > limits->stall_seconds;
  return stalled ? STOP_STALL : STOP_NONE;
}

static void enforce_limits(const WorkerPool *workers, Seat *seat, ProcessUsage usage) {
  Heartbeat *heartbeat = seat->heartbeat;
  bool searching = heartbeat->activity == ACTIVITY_SEARCH;
  if (heartbeat->beats != seat->beats) {
    seat->beats = heartbeat->beats;
    seat->beat_cpu_time = usage.cpu_seconds;
    seat->beat_time = now();
  }
  if (heartbeat->stop == STOP_NONE) {
    heartbeat->stop = reason_to_stop(workers, seat, usage);
    seat->beat_time = now();
    return;
  }
  double silence = now() - seat->beat_time;
  bool swelling = usage.bytes > workers->max_bytes + workers->max_bytes / 4 + MEMORY_SLACK;
  if ((swelling && !searching) || silence > (searching ? KILL_SEARCH_AFTER : KILL_AFTER))
    seat->killed = kill(child_working(&seat->child), SIGKILL) == 0;
  else if (heartbeat->activity == ACTIVITY_USER_CODE && silence > NUDGE_AFTER)
    kill(child_working(&seat->child), SUPERVISOR_NUDGE);
}

static void show_progress(WorkerPool *workers, Seat *seat, ProcessUsage usage) {
  double age = now() - seat->started;
  if (age < seat->progress_due || !seat->item->name) return;
  bool terminal = isatty(STDERR_FILENO);
  seat->progress_due = age + (terminal ? PROGRESS_ON_TERMINAL : PROGRESS_IN_LOG);
  g_autofree char *name = g_utf8_make_valid(seat->item->name, -1);
  g_autofree char *start = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), 32));
  fprintf(stderr, "%s%s: %" G_GUINT64_FORMAT " states, %.0f s, %" G_GUINT64_FORMAT " MB%s",
          terminal ? "\r\033[K" : "", start, seat->heartbeat->states, age, usage.bytes / MEGABYTE,
          terminal ? "" : "\n");
  workers->progress_shown = terminal;
}

/* Waits a tick at most, since memory and stalls can only be seen by looking. */
static void tend(WorkerPool *workers) {
  g_autofree struct pollfd *pipes = g_new0(struct pollfd, workers->size);
  for (size_t i = 0; i < workers->size; i++)
    pipes[i] =
        (struct pollfd){workers->seats[i].item ? workers->seats[i].child.socket : -1, POLLIN, 0};
  poll(pipes, workers->size, TICK_MILLISECONDS);
  for (size_t i = 0; i < workers->size; i++) {
    Seat *seat = &workers->seats[i];
    if (!seat->item) continue;
    if (pipes[i].revents) {
      read_reply(seat);
    } else {
      ProcessUsage usage = process_usage(child_working(&seat->child));
      enforce_limits(workers, seat, usage);
      show_progress(workers, seat, usage);
    }
  }
}

static bool is_done(const WorkItem *item) {
  return item->reply || item->problem.message;
}

void supervise(const Supervision *supervision, WorkItem *items, size_t count) {
  const Limits *limits = supervision->limits;
  size_t size = MAX(MIN(limits->jobs, count), 1);
  g_autofree Seat *seats = g_new0(Seat, size);
  WorkerPool workers = {
      supervision, seats, size,
      limits->megabytes ? limits->megabytes * MEGABYTE : machine_spare_bytes() / size, false};
  handle_interrupts(note_interrupt);
  for (size_t started = 0, finished = 0; finished < count;) {
    for (size_t i = 0; i < size && started < count; i++) {
      if (seats[i].item) continue;
      WorkItem *item = &items[started++];
      start_item(&workers, &seats[i], item, started == count || item[1].file != item->file);
    }
    if (!is_done(&items[finished])) tend(&workers);
    for (; finished < started && is_done(&items[finished]); finished++) {
      if (workers.progress_shown) fputs("\r\033[K", stderr);
      workers.progress_shown = false;
      supervision->finish(supervision->context, &items[finished]);
    }
  }
  for (size_t i = 0; i < size; i++) {
    if (seats[i].child.file) child_finish(&seats[i].child);
  }
}
