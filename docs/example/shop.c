/* The transaction code. riffle explores this file, and the program runs it. */
#include "shop.h"

typedef struct Purchase {
  const riffle_value *customer;
  const riffle_value *item;
  bool sold;
} Purchase;

static const char READ[] = "SELECT remaining FROM stock WHERE item = $1 FOR UPDATE";
static const char TAKE[] = "UPDATE stock SET remaining = remaining - 1 WHERE item = $1";
static const char RECORD[] = "INSERT INTO orders VALUES ($1, $2)";

static bool take_from_stock(riffle_db *tx, void *context) {
  Purchase *purchase = context;
  riffle_pool *pool = riffle_pool_of(tx);
  const riffle_value *rows = NULL;
  if (!riffle_query(tx, READ, RIFFLE_LIST_OF(pool, purchase->item), &rows)) return false;
  purchase->sold = riffle_as_integer(riffle_find(riffle_item(rows, 0), "remaining"), 0) > 0;
  if (!purchase->sold) return true;
  if (!riffle_exec(tx, TAKE, RIFFLE_LIST_OF(pool, purchase->item), NULL)) return false;
  return riffle_exec(tx, RECORD, RIFFLE_LIST_OF(pool, purchase->customer, purchase->item), NULL);
}

bool shop_buy(riffle_db *db, const char *customer, const char *item, bool *sold) {
  riffle_pool *pool = riffle_pool_of(db);
  Purchase purchase = {riffle_string(pool, customer), riffle_string(pool, item), false};
  riffle_transaction_options options = {.attempts = 3};
  if (!riffle_transaction(db, &options, take_from_stock, &purchase)) return false;
  if (purchase.sold) riffle_emit(db, "receipt", purchase.customer);
  *sold = purchase.sold;
  return true;
}
