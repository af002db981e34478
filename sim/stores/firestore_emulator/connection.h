/* One connection to the emulator, which makes the REST calls that an SDK would make for it. */
#ifndef SIM_STORES_FIRESTORE_EMULATOR_CONNECTION_H
#define SIM_STORES_FIRESTORE_EMULATOR_CONNECTION_H

#include "sim/stores/firestore/call.h"
#include "sim/stores/firestore_emulator/project.h"

typedef struct EmulatorConnection {
  const riffle_value *transaction; /* the id of a server transaction that is open, or NULL */
  const Tree *versions; /* of a web transaction's reads: path -> update time, or READ_MISSING */
  Exchange *exchange;   /* the call in flight, or NULL */
  const FirestoreCall *call;
  StoreFault fault; /* that the call in flight is to suffer */
} EmulatorConnection;

/* Starts a get, a query or a commit, opening a server transaction if it needs one. */
bool connection_send(EmulatorConnection *connection, const Project *project,
                     const FirestoreCall *call, riffle_time time, Problem *problem);

/*
 * Reads the reply to a call whose exchange is over. `*commit_time` is set if writes landed. False
 * if the emulator could not be understood.
 */
bool connection_receive(EmulatorConnection *connection, const Project *project,
                        riffle_answer *answer, const riffle_value **commit_time, Problem *problem);

/* Ends the transaction, if there is one. */
bool connection_roll_back(EmulatorConnection *connection, const Project *project, Problem *problem);

#endif
