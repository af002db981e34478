/*
 * riffle-keeper TEMPORARY_FOLDER FOLDER FILE WORD...
 *
 * Starts one run of a program, confined and with an empty HOME, and tells riffle when it has ended.
 * Orphans become its children. When riffle's socket closes, for whatever reason, it kills them all
 * and removes that HOME. It has a group of its own, so that a signal to riffle's spares it.
 */
#include "sim/actors/process/keeper/confine.h"
#include "sim/actors/process/proc_stat.h"
#include "sim/actors/process/shared.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ARGUMENT_TEMPORARY = 1, ARGUMENT_FOLDER, ARGUMENT_FILE, ARGUMENT_WORDS };
enum { NOT_RUN = 127, OPEN_FOLDERS = 16 };

/* `file` is a descriptor to pass along, or -1. */
static void tell(KeeperEvent event, int value, int file) {
  KeeperMessage message = {event, value};
  _Alignas(struct cmsghdr) char room[CMSG_SPACE(sizeof file)] = {0};
  struct msghdr header = {.msg_iov = &(struct iovec){&message, sizeof message}, .msg_iovlen = 1};
  if (file >= 0) {
    header.msg_control = room;
    header.msg_controllen = sizeof room;
    struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
    *rights = (struct cmsghdr){CMSG_LEN(sizeof file), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &file, sizeof file);
  }
  sendmsg(KEEPER_SOCKET, &header, MSG_NOSIGNAL);
}

static _Noreturn void give_up(KeeperEvent event) {
  tell(event, errno, -1);
  _exit(NOT_RUN);
}

static _Noreturn void become_program(char **argv, const char *home, pid_t keeper) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setpgid(0, 0);
  if (chdir(argv[ARGUMENT_FOLDER]) != 0) give_up(KEEPER_CANNOT_ENTER);
  const SharedPage *page = mmap(NULL, sizeof *page, PROT_READ, MAP_SHARED, KEEPER_PAGE, 0);
  const int connects = page == MAP_FAILED ? -1 : confine_self(page->may_use_dns);
  if (connects < 0) give_up(KEEPER_CANNOT_CONFINE);
  tell(KEEPER_CONFINED, 0, connects);
  /* Addresses then repeat from run to run. Some containers forbid it. */
  personality(ADDR_NO_RANDOMIZE);
  /* LD_PRELOAD cannot hold a path with a space. Slashes pad this one to a constant length. */
  char library[PATH_MAX];
  const char *others = getenv("LD_PRELOAD");
  snprintf(library, sizeof library, "/proc/%.*s%d/fd/%d%s%s", 8 - snprintf(NULL, 0, "%d", keeper),
           "////////", keeper, KEEPER_LIBRARY, others ? ":" : "", others ? others : "");
  setenv("LD_PRELOAD", library, true);
  setenv("HOME", home, false);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  for (int file = KEEPER_SOCKET; file <= KEEPER_LIBRARY; file++) fcntl(file, F_SETFD, FD_CLOEXEC);
  execv(argv[ARGUMENT_FILE], argv + ARGUMENT_WORDS);
  give_up(KEEPER_CANNOT_RUN);
}

/* Until riffle's socket closes or a signal asks the keeper to go. A byte is a signal to pass on. */
static void keep(pid_t program, const sigset_t *signals) {
  struct pollfd files[] = {{KEEPER_SOCKET, POLLIN, 0}, {signalfd(-1, signals, 0), POLLIN, 0}};
  while (poll(files, 2, -1) > 0) {
    unsigned char number = 0;
    struct signalfd_siginfo received;
    if (files[0].revents && read(KEEPER_SOCKET, &number, 1) != 1) return;
    if (number && program) kill(-program, number);
    if (files[1].revents &&
        (read(files[1].fd, &received, sizeof received) < 0 || received.ssi_signo != SIGCHLD))
      return;
    int status = 0;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended != program) continue;
      tell(KEEPER_PROGRAM_ENDED, status, -1);
      program = 0;
    }
  }
}

/* Each round orphans the next generation, which the round after it finds. */
static void kill_descendants(void) {
  while (waitpid(-1, NULL, WNOHANG) >= 0) {
    DIR *processes = opendir("/proc");
    if (!processes) return;
    for (const struct dirent *entry; (entry = readdir(processes));) {
      const pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
      ProcStat stat;
      if (id > 0 && proc_stat_read(id, id, &stat) && stat.parent == getpid()) kill(id, SIGKILL);
    }
    closedir(processes);
    wait(NULL);
  }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  remove(path);
  return 0;
}

int main(int argc, char **argv) {
  if (argc <= ARGUMENT_WORDS) {
    fputs("riffle-keeper is a part of riffle, and is not run by hand\n", stderr);
    return 2;
  }
  /* Whoever kills riffle by its name should leave this to tidy up. */
  prctl(PR_SET_NAME, "keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t signals;
  sigfillset(&signals);
  sigdelset(&signals, SIGPIPE);
  sigprocmask(SIG_SETMASK, &signals, NULL);
  char home[PATH_MAX];
  snprintf(home, sizeof home, "%s/riffle-home-XXXXXX", argv[ARGUMENT_TEMPORARY]);
  if (!mkdtemp(home)) give_up(KEEPER_CANNOT_ENTER);
  const pid_t keeper = getpid();
  const pid_t program = fork();
  if (program == 0) become_program(argv, home, keeper);
  if (program < 0)
    tell(KEEPER_CANNOT_RUN, errno, -1);
  else
    keep(program, &signals);
  kill_descendants();
  nftw(home, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
  return 0;
}
