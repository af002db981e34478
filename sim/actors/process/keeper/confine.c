#include "sim/actors/process/keeper/confine.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#else
#define OWN_ARCHITECTURE 0
#endif

/* An argument's low half comes first on both architectures. */
#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP_IF(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, count, 0)
#define SKIP_UNLESS(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define FAIL(error) RETURN(SECCOMP_RET_ERRNO | (error))
#define ALLOW RETURN(SECCOMP_RET_ALLOW)
/* TCP Fast Open connects as it sends. */
#define FORBID_FAST_OPEN(call, flags)                                                              \
  SKIP_UNLESS(call, 4), LOAD(args[flags]),                                                         \
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, MSG_FASTOPEN, 0, 1), FAIL(EOPNOTSUPP), ALLOW

enum { SOCKET_TYPE_BITS = 0xf };

int confine_self(bool may_use_dns) {
  struct sock_filter rules[] = {
      LOAD(arch), SKIP_IF(OWN_ARCHITECTURE, 1), RETURN(SECCOMP_RET_KILL_PROCESS), LOAD(nr),
      SKIP_UNLESS(SYS_connect, 1), RETURN(SECCOMP_RET_USER_NOTIF),
      /* A ring could connect unseen, and works on while every thread sleeps. */
      SKIP_UNLESS(SYS_io_uring_setup, 1), FAIL(ENOSYS), FORBID_FAST_OPEN(SYS_sendto, 3),
      FORBID_FAST_OPEN(SYS_sendmsg, 2), FORBID_FAST_OPEN(SYS_sendmmsg, 3),
      /* A datagram needs no connect, so it needs a socket that stays on this machine. */
      SKIP_UNLESS(SYS_socket, 8), LOAD(args[0]), SKIP_IF(AF_UNIX, 6), SKIP_IF(AF_NETLINK, 5),
      LOAD(args[1]), BPF_STMT(BPF_ALU | BPF_AND | BPF_K, SOCKET_TYPE_BITS), SKIP_IF(SOCK_STREAM, 2),
      SKIP_IF(may_use_dns ? SOCK_DGRAM : SOCK_STREAM, 1), FAIL(EACCES), ALLOW};
  const struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
  errno = ENOSYS;
  if (!OWN_ARCHITECTURE || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return -1;
  return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                      &program);
}
