REDUCTIONS_TEST := $(BUILD)/sim/search/tests/test_reductions

.PHONY: test-reductions
test-reductions: all $(REDUCTIONS_TEST) ## compare 5,000 random programs with --no-reduce
	RIFFLE_BUILD=$(BUILD) RIFFLE_TEST_PROGRAMS=5000 $(REDUCTIONS_TEST)
