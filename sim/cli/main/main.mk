# Two programs with one command line. riffle starts fast, and hands the commands that need Z3, libpq
# or libcurl to riffle-full, which stands beside it.

# Modules link against the public header alone, so none of their own names can clash with ours.
EXPORTS := -Wl,--dynamic-list=sim/cli/main/exports.list
PUBLIC_OBJECTS := $(call objects,$(filter sim/client/% sim/base/value.c,$(CORE_SOURCES)))

PRODUCTS += $(BUILD)/riffle $(BUILD)/riffle-full

$(BUILD)/riffle $(BUILD)/riffle-full: $(BUILD)/%: $(BUILD)/obj/sim/cli/main/%.o $(CORE)
	@echo "link $@"
	@$(LINK) $(EXPORTS) -o $@ $< $(PUBLIC_OBJECTS) $(CORE) $(LIBS)
