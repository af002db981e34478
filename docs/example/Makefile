# Needs an installed riffle, pkg-config, libpq's headers and lcov.

CFLAGS ?= -O2 -g -Wall -Wextra
MODULE_FLAGS = -shared -fPIC $(shell pkg-config --cflags riffle)

.PHONY: all check coverage clean
all: build/shop.so build/buy

# The module links no library: riffle supplies the functions when it loads the module.
build/shop.so: shop.c module.c shop.h
	mkdir -p build
	$(CC) $(CFLAGS) $(MODULE_FLAGS) -o $@ shop.c module.c

build/buy: shop.c main.c shop.h
	mkdir -p build
	$(CC) $(CFLAGS) -o $@ shop.c main.c $(shell pkg-config --cflags --libs riffle libpq)

check: build/shop.so
	LUA_CPATH='build/?.so' riffle run last_lamp.lua

coverage:
	rm -rf build/coverage
	mkdir -p build/coverage
	$(CC) -O0 --coverage $(MODULE_FLAGS) -o build/coverage/shop.so shop.c module.c
	LUA_CPATH='build/coverage/?.so' riffle run last_lamp.lua
	lcov --quiet --capture --directory build/coverage --output-file build/coverage/shop.info
	lcov --summary build/coverage/shop.info --fail-under-lines 100

clean:
	rm -rf build
