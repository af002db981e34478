# `make` builds build/riffle. `make help` lists the other targets.

# One of release, sanitize and coverage. Each has a build folder of its own.
MODE ?= release
BUILD := $(if $(filter release,$(MODE)),build,build/$(MODE))

CFLAGS_release := -O2 -g
CFLAGS_sanitize := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all \
                   -fno-omit-frame-pointer
CFLAGS_coverage := -O0 --coverage
WARNINGS := -Wall -Wextra -Wconversion -Wshadow $(if $(STRICT),-Werror)

PKG_LIBRARIES := glib-2.0 jansson lua5.4 sqlite3 libxxhash libpcre2-8 libprotobuf-c gmp libpq \
                 libcurl libmicrohttpd libcrypto
# Expanded on first use, which is after `make deps` has installed them.
once = $(eval $(1) := $(2))$($(1))
SYSTEM_INCLUDES = $(call once,SYSTEM_INCLUDES,$(patsubst -I%,-isystem %,\
                    $(shell pkg-config --cflags $(PKG_LIBRARIES))))
LIBS = $(call once,LIBS,-Xlinker --as-needed $(shell pkg-config --libs $(PKG_LIBRARIES)) \
         -lpg_query -lz3 -lm)
LANGUAGE = -std=c11 -D_GNU_SOURCE -I. -Isim/include $(SYSTEM_INCLUDES) $(CPPFLAGS)
COMPILE = $(CC) $(LANGUAGE) $(CFLAGS_$(MODE)) $(CFLAGS) -fPIC -fno-semantic-interposition -MMD -MP
LINK = $(CC) $(CFLAGS_$(MODE)) $(CFLAGS) $(LDFLAGS)

ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc) --output-sync=line --no-print-directory
endif
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all

find = $(sort $(shell find $(wildcard $(1)) -name '$(2)'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
outside = $(foreach file,$(2),$(if $(findstring /$(1)/,$(file)),,$(file)))

C_SOURCES := $(call find,sim rules reference coverage scenarios,*.c)
C_HEADERS := $(call find,sim rules reference coverage scenarios,*.h)
PRODUCT_SOURCES := $(call outside,tests,$(C_SOURCES))
CORE_SOURCES := $(filter-out sim/main/%,$(filter sim/% rules/%,$(PRODUCT_SOURCES)))
CORE := $(BUILD)/libcore.a

# Each part has a *.mk of its own, which adds its programs and modules to PRODUCTS.
PRODUCTS :=
include $(call find,sim rules reference coverage scenarios docs .ci,*.mk)

.PHONY: all help clean
all: $(PRODUCTS) ## build riffle and the reference

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | sort | expand -t 18

clean: ## remove all that was built
	rm -rf build

$(BUILD)/obj/%.o: %.c | $(filter deps,$(MAKECMDGOALS))
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(COMPILE) $(WARNINGS) -c $< -o $@

$(CORE): $(call objects,$(CORE_SOURCES))
	@rm -f $@
	@$(AR) rcsT $@ $^

-include $(patsubst %.o,%.d,$(call objects,$(C_SOURCES)))
