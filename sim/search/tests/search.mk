REDUCTIONS_TEST := $(BUILD)/sim/search/tests/test_reductions

$(REDUCTIONS_TEST).run: $(BUILD)/riffle-broken

$(BUILD)/riffle-broken: $(call objects,sim/cli/main/riffle.c sim/search/tests/broken_footprint.c) $(CORE)
	@$(LINK) -Wl,--wrap=footprint_touch -o $@ $(filter %.o,$^) $(CORE) $(LIBS)

.PHONY: test-reductions
test-reductions: all $(REDUCTIONS_TEST) $(BUILD)/riffle-broken ## compare 5,000 small and 5,000 larger random programs with and without reductions
	RIFFLE_BUILD=$(BUILD) RIFFLE_TEST_PROGRAMS=5000 $(REDUCTIONS_TEST)
