# Format and static checks. A file that passed clang-tidy is checked again when its object changes.

TIDY_STAMPS := $(patsubst %.c,$(BUILD)/tidy/%.ok,$(C_SOURCES))
# Bounds the analyser's work on each function, to keep a full run within CI's time.
TIDY_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=4000

.PHONY: lint lint-format lint-lua lint-layers format
lint: lint-format lint-lua lint-layers $(TIDY_STAMPS) ## run the linters, and check the direction of includes

lint-format:
	@clang-format --dry-run --Werror $(C_SOURCES) $(C_HEADERS)

lint-lua:
	@luacheck --quiet --no-color . .ci/*.lua

lint-layers:
	@$(LUA) .ci/check-layers.lua .ci/layers $(C_SOURCES) $(C_HEADERS)

$(BUILD)/tidy/%.ok: %.c $(BUILD)/obj/%.o .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(LANGUAGE) $(TIDY_BUDGET) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

format: ## format the C code
	@clang-format -i $(C_SOURCES) $(C_HEADERS)
