# The keeper, and the library that is preloaded into programs. Both stand beside riffle. They become
# part of other people's processes, where a sanitizer or a coverage counter cannot go.

HELPER_SOURCES := $(wildcard sim/actors/process/keeper/*.c sim/actors/process/preload/*.c)
CORE_SOURCES := $(filter-out $(HELPER_SOURCES),$(CORE_SOURCES))
HELPER_HEADERS := $(wildcard sim/actors/process/*.h sim/actors/process/*/*.h)
BUILD_HELPER = $(CC) -std=c11 -D_GNU_SOURCE -I. $(CPPFLAGS) $(CFLAGS_release) $(WARNINGS) $(LDFLAGS)

PRODUCTS += $(BUILD)/riffle-keeper $(BUILD)/riffle-preload.so
$(BUILD)/riffle: | $(BUILD)/riffle-keeper $(BUILD)/riffle-preload.so

$(BUILD)/riffle-keeper: $(wildcard sim/actors/process/keeper/*.c) sim/actors/process/proc_stat.c \
                        $(HELPER_HEADERS)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(BUILD_HELPER) -o $@ $(filter %.c,$^)

$(BUILD)/riffle-preload.so: $(wildcard sim/actors/process/preload/*.c) $(HELPER_HEADERS)
	@mkdir -p $(@D)
	@echo "link $@"
	@$(BUILD_HELPER) -shared -fPIC -fvisibility=hidden -fno-delete-null-pointer-checks \
	  -o $@ $(filter %.c,$^)

$(call objects,sim/actors/lua/host.c): sim/actors/lua/race.lua
