#ifndef SHOP_H
#define SHOP_H

#include <riffle.h>

/* Sells one of `item` if any is left, and then emits "receipt". False if the database failed. */
bool shop_buy(riffle_db *db, const char *customer, const char *item, bool *sold);

#endif
