/*
 * A call's SQL as the statements to send: split, rewritten, sorted by what they do to a
 * transaction, and refused if they would reach outside the scratch space.
 */
#ifndef SIM_STORES_POSTGRES_SERVER_ORDERS_H
#define SIM_STORES_POSTGRES_SERVER_ORDERS_H

#include "sim/stores/postgres_server/scratch.h"

typedef enum OrderKind {
  ORDER_READ,
  ORDER_WRITE,
  ORDER_BEGIN,
  ORDER_COMMIT,
  ORDER_ROLLBACK,
  ORDER_SAVEPOINT, /* and its release, and the rollback to it */
  ORDER_OTHER
} OrderKind;

typedef struct Order {
  OrderKind kind;
  const char *sql;
  bool locks_rows; /* it is a SELECT with a locking clause of its own */
  int line;        /* in the call's SQL if that has several statements, else 0 */
} Order;

typedef struct Orders {
  size_t count;
  Order items[];
} Orders;

/* Features that cost a question to the server, which is saved until some SQL mentions them. */
typedef enum Mention {
  MENTIONS_ADVISORY_LOCKS = 1,
  MENTIONS_DEFERRAL = 2,
  MENTIONS_TIMEOUTS = 4,
  MENTIONS_OWN_SETTINGS = 8
} Mention;

typedef struct OrderBook OrderBook;

OrderBook *order_book_new(const Scratch *scratch);
void order_book_free(OrderBook *book);

/* Each text is translated once. The result lasts as long as the book. */
const Orders *order_book_translate(OrderBook *book, const riffle_value *sql, Problem *problem);
bool order_book_mentions(const OrderBook *book, Mention mention);

#endif
