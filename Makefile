# `make` builds build/riffle. `make help` lists the other targets.

# One of release, sanitize, fuzz and coverage. Each has a build folder of its own.
MODE ?= release
BUILD := $(if $(filter release,$(MODE)),build,build/$(MODE))

CFLAGS_release := -O2 -g
CFLAGS_sanitize := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all \
                   -fno-omit-frame-pointer
# Unlike GCC, Clang lacks this macro, and faults the end of an empty array at NULL + 0.
CFLAGS_fuzz := $(CFLAGS_sanitize) -fsanitize=fuzzer-no-link -D__SANITIZE_ADDRESS__ \
               -fno-sanitize=pointer-overflow
CFLAGS_coverage := -O0 --coverage
WARNINGS := -Wall -Wextra -Wconversion -Wshadow $(if $(STRICT),-Werror)

PKG_LIBRARIES := glib-2.0 jansson lua5.4 sqlite3 libxxhash libpcre2-8 libprotobuf-c gmp libpq \
                 libcurl libmicrohttpd libcrypto libnghttp2 nettle
# Asks pkg-config once, and only if something is to be built.
once = $(eval $(1) := $(2))$($(1))
SYSTEM_INCLUDES = $(call once,SYSTEM_INCLUDES,$(patsubst -I%,-isystem %,\
                    $(shell pkg-config --cflags $(PKG_LIBRARIES))))
LIBS = $(call once,LIBS,-Xlinker --as-needed $(shell pkg-config --libs $(PKG_LIBRARIES)) \
         -lpg_query -lhttp_parser -lz3 -lm)
LANGUAGE = -std=c11 -D_GNU_SOURCE -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74 \
           -I. -Isim/include $(SYSTEM_INCLUDES) $(CPPFLAGS)
COMPILE = $(CC) $(LANGUAGE) $(CFLAGS_$(MODE)) $(CFLAGS) -fPIC -fno-semantic-interposition -MMD -MP
LINK = $(CC) $(CFLAGS_$(MODE)) $(CFLAGS) $(LDFLAGS)

ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc) --no-print-directory
endif
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all

PACKAGES := gcc libc6-dev pkgconf libglib2.0-dev libjansson-dev liblua5.4-dev libsqlite3-dev \
            libxxhash-dev libpcre2-dev libprotobuf-c-dev libpg-query-dev libgmp-dev libz3-dev \
            libpq-dev libcurl4-openssl-dev libmicrohttpd-dev libssl-dev libcmocka-dev lua5.4 \
            lua-cjson lcov openssl curl git dpkg-dev libxml2-utils \
            libnghttp2-dev nettle-dev libhttp-parser-dev protobuf-c-compiler

.PHONY: deps clean
deps: ## install the Debian packages that are missing, and check their versions
	@sh .ci/install-packages $(PACKAGES); installed=$$?; \
	  sh .ci/check-versions $(CC) $(CPPFLAGS) && exit $$installed

clean: ## remove all that was built
	rm -rf build

# These two must be over before anything else begins, so the other goals go to a second make.
FIRST_GOALS := $(filter deps clean,$(MAKECMDGOALS))
LATER_GOALS := $(filter-out deps clean,$(MAKECMDGOALS))
ifneq ($(FIRST_GOALS),)

.PHONY: later $(LATER_GOALS)
$(LATER_GOALS): later ; @:
later: $(FIRST_GOALS)
	@$(MAKE) $(LATER_GOALS)

else

find = $(sort $(shell find $(wildcard $(1)) -name '$(2)'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
outside = $(foreach file,$(2),$(if $(findstring /$(1)/,$(file)),,$(file)))

C_SOURCES := $(call find,sim rules reference coverage scenarios,*.c)
C_HEADERS := $(call find,sim rules reference coverage scenarios,*.h)
PRODUCT_SOURCES := $(call outside,tests,$(C_SOURCES))
CORE_SOURCES := $(filter-out sim/cli/main/%,$(filter sim/% rules/%,$(PRODUCT_SOURCES)))
CORE := $(BUILD)/libcore.a

# Each part has a *.mk of its own, which adds its programs and modules to PRODUCTS.
PRODUCTS :=
include $(call find,sim rules reference coverage scenarios docs .ci,*.mk)

.PHONY: all run help
all: $(PRODUCTS) ## build riffle and the reference

run: all ## explore the scenarios
	$(BUILD)/riffle run scenarios/accept scenarios/liveness scenarios/gallery

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | sort | expand -t 18

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(COMPILE) $(WARNINGS) -c $< -o $@

$(CORE): $(call objects,$(CORE_SOURCES))
	@rm -f $@
	@$(AR) rcsT $@ $^

-include $(patsubst %.o,%.d,$(call objects,$(C_SOURCES)))

endif
