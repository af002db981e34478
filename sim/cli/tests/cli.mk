$(BUILD)/sim/cli/tests/test_limits: | $(BUILD)/sim/cli/tests/unruly.so

$(BUILD)/sim/cli/tests/unruly.so: $(call objects,sim/cli/tests/unruly.c)
	@mkdir -p $(@D)
	@$(LINK) -shared -o $@ $<
