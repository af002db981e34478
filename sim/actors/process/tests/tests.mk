# The programs that the tests use as actors. Like the preloaded library, they have no sanitizer.

TEST_ACTORS := $(BUILD)/actors/client $(BUILD)/actors/static
$(patsubst %.c,$(BUILD)/%,$(wildcard sim/actors/process/tests/test_*.c)): | $(TEST_ACTORS)

$(BUILD)/actors/client: sim/actors/process/tests/client.c
	@mkdir -p $(@D)
	@$(BUILD_HELPER) $(SYSTEM_INCLUDES) -o $@ $< -lpq

$(BUILD)/actors/static:
	@mkdir -p $(@D)
	@echo 'int main(void) { return 0; }' | $(CC) -static -x c -o $@ -
