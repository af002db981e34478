/* shop.h as the Lua module `shop`. Only riffle loads this file. */
#include "shop.h"

/* shop.buy(db, customer, item), which returns whether the item was sold */
static bool call_buy(riffle_db *db, const riffle_value *arguments, const riffle_value **result) {
  const char *customer = riffle_as_string(riffle_item(arguments, 0), "");
  const char *item = riffle_as_string(riffle_item(arguments, 1), "");
  bool sold = false;
  bool done = shop_buy(db, customer, item, &sold);
  *result = riffle_boolean(sold);
  return done;
}

static const riffle_export EXPORTS[] = {{"buy", call_buy}, {NULL, NULL}};

RIFFLE_MODULE(shop, EXPORTS)
