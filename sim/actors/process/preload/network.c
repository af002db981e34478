/*
 * Ports that are the same in every run. The kernel, not this file, keeps a program from other
 * addresses: see keeper/confine.c.
 */
#include "sim/actors/process/preload/preload.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

static SocketAddress copy_address(const struct sockaddr *address, socklen_t length) {
  SocketAddress copy;
  memset(&copy, 0, sizeof copy);
  if (address && length <= sizeof copy) memcpy(&copy, address, length);
  return copy;
}

static SocketAddress own_address(int file) {
  SocketAddress address = copy_address(NULL, 0);
  getsockname(file, &address.any, &(socklen_t){sizeof address});
  return address;
}

static uint16_t real_port(uint16_t asked) {
  const SharedPage *page = shared_page();
  if (asked == page->named_port) return page->store_port;
  for (uint32_t i = page_listener_count(page); i-- > 0;) {
    if (page->listeners[i].asked_port == asked) return address_port(&page->listeners[i].address);
  }
  return asked;
}

EXPORTED int connect(int file, __CONST_SOCKADDR_ARG address, socklen_t length) {
  SocketAddress target = copy_address(address.__sockaddr__, length);
  const struct sockaddr *chosen = address.__sockaddr__;
  if (address_is_loopback(&target)) {
    target.v4.sin_port = htons(real_port(address_port(&target)));
    chosen = &target.any;
    /* Bytes that the kernel held back would leave after the program had come to rest. */
    setsockopt(file, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  }
  /* The call waits for riffle's consent, and a signal may cut that wait short. */
  return (int)TEMP_FAILURE_RETRY(REAL(connect)(file, chosen, length));
}

/* Turns "every interface" into loopback. */
static void narrow_to_loopback(int file, SocketAddress *address) {
  struct in6_addr *v6 = &address->v6.sin6_addr;
  if (address->any.sa_family == AF_INET) {
    if (address->v4.sin_addr.s_addr == htonl(INADDR_ANY))
      address->v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  } else if (IN6_IS_ADDR_UNSPECIFIED(v6)) {
    int only_v6 = 0;
    getsockopt(file, IPPROTO_IPV6, IPV6_V6ONLY, &only_v6, &(socklen_t){sizeof only_v6});
    v6->s6_addr32[2] = only_v6 ? 0 : htonl(0xffff);
    v6->s6_addr32[3] = htonl(only_v6 ? 1 : INADDR_LOOPBACK);
  }
}

static SharedListener *add_listener(int file, uint16_t asked_port) {
  SharedPage *page = shared_page();
  const uint32_t place = page->listener_count++;
  if (place >= MAX_LISTENERS) return NULL;
  page->listeners[place].address = own_address(file);
  page->listeners[place].asked_port = asked_port;
  return &page->listeners[place];
}

EXPORTED int bind(int file, __CONST_SOCKADDR_ARG address, socklen_t length) {
  SocketAddress wanted = copy_address(address.__sockaddr__, length);
  const uint16_t asked_port = address_port(&wanted);
  if (!address_is_internet(&wanted) || !asked_port)
    return REAL(bind)(file, address.__sockaddr__, length);
  wanted.v4.sin_port = 0;
  narrow_to_loopback(file, &wanted);
  const int result = REAL(bind)(file, &wanted.any, length);
  if (result == 0) add_listener(file, asked_port);
  return result;
}

EXPORTED int listen(int file, int backlog) {
  if (REAL(listen)(file, backlog) != 0) return -1;
  SharedPage *page = shared_page();
  const SocketAddress own = own_address(file);
  SharedListener *listener = NULL;
  for (uint32_t i = 0; i < page_listener_count(page); i++) {
    if (memcmp(&page->listeners[i].address.local, &own.local, sizeof own.local) == 0)
      listener = &page->listeners[i];
  }
  if (!listener) listener = add_listener(file, 0);
  if (listener) listener->listening = true;
  setsockopt(file, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  return 0;
}

/* Without DNS a name fails before any connection is tried, so riffle hears of it from here. */
EXPORTED int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                         struct addrinfo **found) {
  const int error = REAL(getaddrinfo)(host, service, hints, found);
  if (!error || !host || (hints && (hints->ai_flags & AI_NUMERICHOST))) return error;
  SharedPage *page = shared_page();
  char own[MAX_HOST_BYTES] = "";
  gethostname(own, sizeof own - 1);
  if (strcmp(host, own) != 0 && strcmp(host, "localhost") != 0 && !*page->unknown_host)
    snprintf(page->unknown_host, sizeof page->unknown_host, "%s%s%s", host, service ? ":" : "",
             service ? service : "");
  return error;
}
