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
  Errand *errand; /* NULL: this place is free */
  pid_t pid;
  int pipe;
  GString *reply;
  Pulse *pulse;
  double started;
  double progress_due;
  uint64_t beats;
  double beat_time;     /* of the last beat or the stop, on the wall clock */
  double beat_cpu_time; /* of the last beat */
  bool killed;
} Child;

typedef struct Crew {
  const Supervision *supervision;
  Child *children;
  size_t size;
  uint64_t max_bytes;
  bool progress_shown;
} Crew;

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
  Guard guard = {.pulse = child->pulse,
                 .max_states = supervision->limits->states,
                 .max_calls = (uint32_t)supervision->limits->calls};
  json_t *reply = supervision->work(supervision->context, child->errand, &guard);
  FILE *stream = fdopen(pipe, "w");
  bool sent = json_dumpf(reply, stream, JSON_COMPACT) == 0 && fclose(stream) == 0;
  json_decref(reply);
  problem_clear(&guard.problem);
  exit(sent ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void give_up(Errand *errand, Status status, const char *cause) {
  errand->status = status;
  problem_set_at(&errand->problem, errand->file, errand->line, 0, "%s", cause);
}

static void start_child(const Crew *crew, Child *child, Errand *errand) {
  if (interrupted) {
    give_up(errand, STATUS_INCONCLUSIVE, "the run was interrupted before this began");
    return;
  }
  int ends[2] = {-1, -1};
  Pulse *pulse =
      mmap(NULL, sizeof *pulse, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (pulse == MAP_FAILED) g_error("out of memory");
  *child =
      (Child){.errand = errand, .pulse = pulse, .started = now(), .progress_due = PROGRESS_AFTER};
  fflush(NULL);
  child->pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  if (child->pid == 0) be_child(crew->supervision, child, ends[1]);
  if (child->pid < 0) {
    give_up(errand, STATUS_ERROR, g_strerror(errno));
    munmap(pulse, sizeof *pulse);
    close(ends[0]);
    child->errand = NULL;
  } else {
    child->pipe = ends[0];
    child->reply = g_string_new(NULL);
  }
  close(ends[1]);
}

static void explain_death(const Child *child, int status) {
  Errand *errand = child->errand;
  const Pulse *pulse = child->pulse;
  bool inside = pulse->activity != ACTIVITY_SEARCH;
  const char *file = inside ? pulse->file : errand->file;
  int line = inside ? pulse->line : errand->line;
  g_autofree char *cause = NULL;
  /* Only the kernel, short of memory, would send a SIGKILL that is not ours. */
  errand->status =
      WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL ? STATUS_INCONCLUSIVE : STATUS_ERROR;
  const char *who = pulse->activity == ACTIVITY_USER_CODE ? pulse->title : "riffle";
  if (child->killed)
    cause = pulse_to_new_cause(pulse);
  else if (WIFSIGNALED(status))
    cause = g_strdup_printf("%s crashed after this line: %s", who, g_strsignal(WTERMSIG(status)));
  else
    cause = g_strdup_printf("%s ended the process, with status %d", who, WEXITSTATUS(status));
  problem_set_at(&errand->problem, file, line, 0, "%s", cause);
}

static void reap(Child *child) {
  int status = 0;
  waitpid(child->pid, &status, 0);
  if (status == 0)
    child->errand->reply = json_loadb(child->reply->str, child->reply->len, JSON_ALLOW_NUL, NULL);
  if (!child->errand->reply) explain_death(child, status);
  close(child->pipe);
  g_string_free(child->reply, TRUE);
  munmap(child->pulse, sizeof *child->pulse);
  child->errand = NULL;
}

static Stop reason_to_stop(const Crew *crew, const Child *child, ProcessUsage usage) {
  const Limits *limits = crew->supervision->limits;
  if (interrupted) return STOP_INTERRUPT;
  if (usage.bytes > crew->max_bytes) return STOP_MEMORY;
  if (now() - child->started > limits->seconds) return STOP_TIMEOUT;
  bool stalled = child->pulse->activity != ACTIVITY_SEARCH &&
                 usage.cpu_seconds - child->beat_cpu_time > limits->stall_seconds;
  return stalled ? STOP_STALL : STOP_NONE;
}

static void enforce_limits(const Crew *crew, Child *child, ProcessUsage usage) {
  Pulse *pulse = child->pulse;
  bool searching = pulse->activity == ACTIVITY_SEARCH;
  if (pulse->beats != child->beats) {
    child->beats = pulse->beats;
    child->beat_cpu_time = usage.cpu_seconds;
    child->beat_time = now();
  }
  if (pulse->stop == STOP_NONE) {
    pulse->stop = reason_to_stop(crew, child, usage);
    child->beat_time = now();
    return;
  }
  double silence = now() - child->beat_time;
  bool swelling = usage.bytes > crew->max_bytes + crew->max_bytes / 4 + MEMORY_SLACK;
  if ((swelling && !searching) || silence > (searching ? KILL_SEARCH_AFTER : KILL_AFTER))
    child->killed = kill(child->pid, SIGKILL) == 0;
  else if (pulse->activity == ACTIVITY_USER_CODE && silence > NUDGE_AFTER)
    kill(child->pid, SUPERVISOR_NUDGE);
}

static void show_progress(Crew *crew, Child *child, ProcessUsage usage) {
  double age = now() - child->started;
  if (age < child->progress_due || !child->errand->name) return;
  bool terminal = isatty(STDERR_FILENO);
  child->progress_due = age + (terminal ? PROGRESS_ON_TERMINAL : PROGRESS_IN_LOG);
  g_autofree char *name = g_utf8_make_valid(child->errand->name, -1);
  g_autofree char *start = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), 32));
  fprintf(stderr, "%s%s: %" G_GUINT64_FORMAT " states, %.0f s, %" G_GUINT64_FORMAT " MB%s",
          terminal ? "\r\033[K" : "", start, child->pulse->states, age, usage.bytes / MEGABYTE,
          terminal ? "" : "\n");
  crew->progress_shown = terminal;
}

/* Waits a tick at most, since memory and stalls can only be seen by looking. */
static void tend(Crew *crew) {
  g_autofree struct pollfd *pipes = g_new0(struct pollfd, crew->size);
  for (size_t i = 0; i < crew->size; i++)
    pipes[i] = (struct pollfd){crew->children[i].errand ? crew->children[i].pipe : -1, POLLIN, 0};
  poll(pipes, crew->size, TICK_MILLISECONDS);
  for (size_t i = 0; i < crew->size; i++) {
    Child *child = &crew->children[i];
    if (!child->errand) continue;
    if (pipes[i].revents) {
      char chunk[1 << 16];
      ssize_t length = read(child->pipe, chunk, sizeof chunk);
      if (length > 0)
        g_string_append_len(child->reply, chunk, length);
      else
        reap(child);
    } else {
      ProcessUsage usage = process_usage(child->pid);
      enforce_limits(crew, child, usage);
      show_progress(crew, child, usage);
    }
  }
}

static bool is_done(const Errand *errand) {
  return errand->reply || errand->problem.message;
}

void supervise(const Supervision *supervision, Errand *errands, size_t count) {
  const Limits *limits = supervision->limits;
  size_t size = MAX(MIN(limits->jobs, count), 1);
  g_autofree Child *children = g_new0(Child, size);
  Crew crew = {supervision, children, size,
               limits->megabytes ? limits->megabytes * MEGABYTE : machine_spare_bytes() / size,
               false};
  handle_interrupts(note_interrupt);
  for (size_t started = 0, finished = 0; finished < count;) {
    for (size_t i = 0; i < size && started < count; i++) {
      if (!children[i].errand) start_child(&crew, &children[i], &errands[started++]);
    }
    if (!is_done(&errands[finished])) tend(&crew);
    for (; finished < started && is_done(&errands[finished]); finished++) {
      if (crew.progress_shown) fputs("\r\033[K", stderr);
      crew.progress_shown = false;
      supervision->finish(supervision->context, &errands[finished]);
    }
  }
}
