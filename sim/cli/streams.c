#include "sim/cli/streams.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* Unlike SIG_IGN, a handler is not passed on to the programs that riffle starts. */
static void do_nothing(int number) {
  (void)number;
}

void streams_prepare(void) {
  /* Standard output is opened for reading, so that a write to it still fails. */
  for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
    if (fcntl(descriptor, F_GETFD) < 0)
      open("/dev/null", descriptor == STDERR_FILENO ? O_WRONLY : O_RDONLY);
  }
  const struct sigaction carry_on = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
  sigaction(SIGPIPE, &carry_on, NULL);
  sigaction(SIGXFSZ, &carry_on, NULL);
}

bool streams_finish(void) {
  if (fflush(stdout) == 0 && !ferror(stdout)) return true;
  struct pollfd output = {.fd = STDOUT_FILENO};
  return poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP));
}
