/*
 * The ends that the actors reach one after another, against which `serial` holds all others.
 *
 * An end is serial if a serial run has the same outcome, with the same actors crashed and no more
 * faults of any kind. So a fault excuses nothing in a schedule that lacks it. The serial runs have
 * no redelivery. After a lost reply, what `observe` sees must also come from a serial run in which
 * no reply is lost, though as many actors may crash instead: a change applied twice is never
 * serial.
 *
 * Without `observe`, the outcome holds the changes to all the data in its place. It is then
 * enough that it is the same up to a renaming of generated ids.
 */
#ifndef SIM_SEARCH_SEMANTICS_SERIAL_H
#define SIM_SEARCH_SEMANTICS_SERIAL_H

#include "sim/search/scenario.h"

typedef struct SerialEnd {
  const riffle_value *outcome; /* {results, observe} */
  const riffle_value *crashed; /* for each actor routine, how many of its copies crashed */
  IdSupply id_supply;
  uint8_t faults[FAULT_KINDS]; /* that were spent */
} SerialEnd;

typedef struct SerialEnds SerialEnds;

SerialEnds *serial_ends_new(riffle_pool *pool, const Scenario *scenario);
void serial_ends_free(SerialEnds *ends);

/* The scenario with the fault budgets that its serial runs need. */
Scenario serial_scenario(const Scenario *scenario);

void serial_ends_add(SerialEnds *ends, const SerialEnd *end);
bool serial_ends_allow(const SerialEnds *ends, const SerialEnd *end);

/* Appends why an end is not serial. */
void serial_ends_explain(const SerialEnds *ends, const SerialEnd *end, GString *message);

#endif
