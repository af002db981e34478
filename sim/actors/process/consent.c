#include "sim/actors/process/consent.h"

#include "sim/actors/process/executable.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/seccomp.h>
#include <netdb.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

enum { DNS_PORT = 53 };

/* The HOST of HOST:PORT, without the brackets of an IPv6 address. */
static char *host_of_new(const char *text) {
  const char *colon = strrchr(text, ':');
  const size_t length = colon ? (size_t)(colon - text) : 0;
  return *text == '[' && length > 2 ? g_strndup(text + 1, length - 2) : g_strndup(text, length);
}

static bool add_addresses(GArray *addresses, const char *text, Problem *problem) {
  SocketAddress address = {.local.sun_family = AF_UNIX};
  if (*text == '/') {
    g_strlcpy(address.local.sun_path, text, sizeof address.local.sun_path);
    g_array_append_val(addresses, address);
    return true;
  }
  g_autofree char *host = host_of_new(text);
  if (!*host || !g_ascii_string_to_unsigned(strrchr(text, ':') + 1, 10, 1, UINT16_MAX, NULL, NULL))
    return problem_set(problem, "`allow` takes HOST:PORT or the path of a socket, not '%s'", text);
  struct addrinfo *found = NULL;
  const int error = getaddrinfo(host, strrchr(text, ':') + 1,
                                &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
  if (error) return problem_set(problem, "cannot look up '%s': %s", host, gai_strerror(error));
  for (const struct addrinfo *one = found; one; one = one->ai_next) {
    memcpy(&address, one->ai_addr, MIN(one->ai_addrlen, sizeof address));
    g_array_append_val(addresses, address);
  }
  freeaddrinfo(found);
  return true;
}

GArray *consent_resolve_new(const char *const *allowed, Problem *problem) {
  g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(SocketAddress));
  for (; *allowed; allowed++) {
    if (!add_addresses(addresses, *allowed, problem)) return NULL;
  }
  return g_steal_pointer(&addresses);
}

bool consent_needs_dns(const char *const *allowed) {
  for (; *allowed; allowed++) {
    g_autofree char *host = host_of_new(*allowed);
    if (**allowed != '/' && !g_hostname_is_ip_address(host) && !g_str_equal(host, "localhost"))
      return true;
  }
  return false;
}

/* One text for all the spellings of an address. */
static char *address_text_new(const SocketAddress *address) {
  const char *path = address->local.sun_path;
  if (address->any.sa_family == AF_UNIX)
    return g_strdup_printf("%s%.*s", *path ? "" : "@", (int)sizeof address->local.sun_path - 1,
                           path + !*path);
  if (!address_is_internet(address))
    return g_strdup_printf("an address of family %d", address->any.sa_family);
  const struct in6_addr *v6 = &address->v6.sin6_addr;
  const bool is_v6 = address->any.sa_family == AF_INET6 && !IN6_IS_ADDR_V4MAPPED(v6);
  const void *v4 = address->any.sa_family == AF_INET ? (const void *)&address->v4.sin_addr
                                                     : (const void *)&v6->s6_addr32[3];
  char host[INET6_ADDRSTRLEN];
  inet_ntop(is_v6 ? AF_INET6 : AF_INET, is_v6 ? v6 : v4, host, sizeof host);
  return g_strdup_printf(is_v6 ? "[%s]:%d" : "%s:%d", host, address_port(address));
}

static bool is_same(const char *text, const SocketAddress *address) {
  g_autofree char *other = address_text_new(address);
  return g_str_equal(text, other);
}

static bool is_own(const SharedPage *page, const SocketAddress *address, const char *text) {
  g_autofree char *store = g_strdup_printf("127.0.0.1:%d", page->store_port);
  for (uint32_t i = 0; i < page_listener_count(page); i++) {
    const SocketAddress *own = &page->listeners[i].address;
    if (is_same(text, own) || (address_is_loopback(address) && address_is_internet(own) &&
                               address_port(own) == address_port(address)))
      return true;
  }
  return g_str_equal(text, store) || address->any.sa_family == AF_UNSPEC ||
         address->any.sa_family == AF_NETLINK;
}

/* The C library tries these by itself, and does without them. */
static bool is_system_service(const SocketAddress *address, const char *text) {
  return address->any.sa_family == AF_UNIX &&
         g_regex_match_simple("^(/var)?/run/(nscd|systemd|avahi-daemon)/|^/var/lib/sss/|^/dev/log$",
                              text, G_REGEX_RAW, 0);
}

/* Tools such as tsx look for a socket of their parent's, and do without it. */
static bool is_absent_socket(const SocketAddress *address, const char *text) {
  return address->any.sa_family == AF_UNIX && *text == '/' && !strstr(text, ".s.PGSQL.") &&
         !g_file_test(text, G_FILE_TEST_EXISTS);
}

void consent_refuse(const char *address, Problem *problem) {
  problem_set(problem,
              "it tried to connect to %s, which riffle refused; a program must find its store "
              "through its environment, and any other address must be in `allow`",
              address);
}

static bool check_caller(pid_t thread, Problem *problem) {
  g_autofree char *path = g_strdup_printf("/proc/%d/exe", thread);
  g_autofree char *name = g_file_read_link(path, NULL);
  return executable_check(path, name ? name : path, problem);
}

typedef enum Verdict { VERDICT_DENIED, VERDICT_OWN, VERDICT_ALLOWED } Verdict;

static Verdict judge(const SocketAddress *address, const SharedPage *page, const GArray *allowed,
                     Problem *problem) {
  g_autofree char *text = address_text_new(address);
  if (is_own(page, address, text)) return VERDICT_OWN;
  for (guint i = 0; i < allowed->len; i++) {
    if (is_same(text, &g_array_index(allowed, SocketAddress, i))) return VERDICT_ALLOWED;
  }
  if (page->may_use_dns && address_is_internet(address) && address_port(address) == DNS_PORT)
    return VERDICT_ALLOWED;
  if (is_system_service(address, text) || is_absent_socket(address, text)) return VERDICT_DENIED;
  /* For "localhost", a client tries ::1 and then 127.0.0.1. */
  if (address_is_loopback(address) && address_port(address) == page->store_port)
    return VERDICT_DENIED;
  if (address_is_loopback(address) && address_port(address) == page->named_port)
    problem_set(problem, "it bypasses riffle's preloaded library; does it drop LD_PRELOAD?");
  consent_refuse(text, problem);
  return VERDICT_DENIED;
}

bool consent_answer(int listener, const SharedPage *page, const GArray *allowed, Problem *problem) {
  struct seccomp_notif question = {0};
  if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &question) != 0) return false;
  SocketAddress address;
  memset(&address, 0, sizeof address);
  const size_t size = MIN((uint32_t)question.data.args[2], sizeof address);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const struct iovec there = {(void *)(uintptr_t)question.data.args[1], size};
  Verdict verdict = VERDICT_DENIED;
  if (process_vm_readv((pid_t)question.pid, &(struct iovec){&address, size}, 1, &there, 1, 0) < 0) {
    if (errno != ESRCH)
      problem_set(problem, "riffle cannot see where it connects: %s", g_strerror(errno));
  } else if (check_caller((pid_t)question.pid, problem)) {
    verdict = judge(&address, page, allowed, problem);
  }
  struct seccomp_notif_resp answer = {.id = question.id,
                                      .error = verdict ? 0 : -ECONNREFUSED,
                                      .flags = verdict ? SECCOMP_USER_NOTIF_FLAG_CONTINUE : 0};
  ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  return verdict == VERDICT_ALLOWED;
}
