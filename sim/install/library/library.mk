# libriffle, for programs that run their transaction code outside riffle. docs/c-library.md
# describes it.

# The number changes when riffle.h changes in a way that breaks programs already built.
SONAME := libriffle.so.0
EXAMPLE_SOURCES := $(wildcard docs/example/*.c)

PRODUCTS += $(BUILD)/$(SONAME)

$(BUILD)/$(SONAME): $(call objects,$(wildcard sim/install/library/*.c)) $(CORE) sim/install/library/exports.map
	@echo "link $@"
	@$(LINK) -shared -Wl,-soname,$(SONAME),--version-script=sim/install/library/exports.map -o $@ \
	  $(filter %.o,$^) $(PUBLIC_OBJECTS) $(CORE) $(LIBS)

$(BUILD)/sim/install/tests/test_library_on_postgres: $(call objects,$(wildcard sim/install/library/*.c))

# The example is no part of the product, but is formatted and checked with it.
C_SOURCES += $(EXAMPLE_SOURCES)
C_HEADERS += $(wildcard docs/example/*.h)
lint: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(EXAMPLE_SOURCES))
