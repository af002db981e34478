/* Process ids that follow from the seed. They are above any real id, so the two never mix. */
#include "sim/actors/process/preload/preload.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>

enum { FIRST_ID = 5000000, ID_RANGES = 200000 };

static pid_t first_id(void) {
  return FIRST_ID + (pid_t)(shared_page()->seed % ID_RANGES) * MAX_PROCESSES;
}

static pid_t find_id(pid_t real) {
  const SharedPage *page = shared_page();
  for (uint32_t i = 0; i < page->process_count && i < MAX_PROCESSES; i++) {
    if (page->processes[i] == real) return first_id() + (pid_t)i;
  }
  return 0;
}

EXPORTED pid_t getpid(void) {
  const pid_t real = REAL(getpid)();
  const pid_t known = find_id(real);
  if (known) return known;
  SharedPage *page = shared_page();
  const uint32_t place = page->process_count++;
  if (place >= MAX_PROCESSES) return real;
  page->processes[place] = real;
  return first_id() + (pid_t)place;
}

/* A parent must have its id before a child asks for it. */
__attribute__((constructor)) static void take_id(void) {
  getpid();
}

EXPORTED pid_t getppid(void) {
  const pid_t known = find_id(REAL(getppid)());
  return known ? known : FIRST_ID - 1;
}

EXPORTED int kill(pid_t id, int number) {
  const int64_t place = (id < 0 ? -(int64_t)id : id) - first_id();
  const pid_t real = place >= 0 && place < MAX_PROCESSES ? shared_page()->processes[place] : 0;
  if (real) id = id < 0 ? -real : real;
  return REAL(kill)(id, number);
}

/* JVMs with one id would share a file of counters in this folder. Without it they use memory. */
EXPORTED int mkdir(const char *path, mode_t mode) {
  static const char COUNTERS[] = "/tmp/hsperfdata_";
  if (strncmp(path, COUNTERS, sizeof COUNTERS - 1) != 0) return REAL(mkdir)(path, mode);
  errno = EACCES;
  return -1;
}
