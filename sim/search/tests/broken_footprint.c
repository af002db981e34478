/* A fault on purpose, for riffle-broken: footprints leave out reads, so stubborn sets are too
 * small. */
#include "sim/stores/footprint.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
void __real_footprint_touch(Footprint *footprint, Resource resource, unsigned access);

void __wrap_footprint_touch(Footprint *footprint, Resource resource, unsigned access) {
  if (!(access & ACCESS_READ)) __real_footprint_touch(footprint, resource, access);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
