# The coverage gate and the mutants. docs/coverage.md describes both.

LUA ?= lua5.4
REFERENCE_SCENARIOS := scenarios/accept scenarios/liveness

.PHONY: coverage
ifneq ($(MODE),coverage)
coverage: ## run the tests under gcov, write an HTML report and apply the thresholds
	@$(MAKE) MODE=coverage coverage
else
# The scenarios run first and on fresh counters, to show what they reach alone.
coverage: all $(call objects,$(PRODUCT_SOURCES))
	@find $(BUILD) -name '*.gcda' -delete
	@$(BUILD)/riffle run $(REFERENCE_SCENARIOS) >$(BUILD)/scenarios.log || \
	  { cat $(BUILD)/scenarios.log; exit 1; }
	@$(LUA) coverage/capture.lua $(LANTERNS_OBJECTS) $(LIVENESS_OBJECTS) >$(BUILD)/scenarios.info
	@$(MAKE) test-postgres ONLY=/
	@$(BUILD)/riffle rules test --lcov $(BUILD)/rules.info rules/lantern/*.json >$(BUILD)/rules.log \
	  || { cat $(BUILD)/rules.log; exit 1; }
	@$(LUA) coverage/capture.lua $(call objects,$(PRODUCT_SOURCES)) $(BUILD)/rules.info \
	  >$(BUILD)/all.info
	@rm -rf $(BUILD)/html
	@genhtml --quiet --branch-coverage --no-function-coverage --title riffle \
	  --output-directory $(BUILD)/html $(BUILD)/all.info
	@echo "The report is $(BUILD)/html/index.html"
	@$(LUA) coverage/gate.lua coverage/thresholds.lua $(BUILD)/all.info $(BUILD)/scenarios.info
endif

.PHONY: mutants
mutants: $(BUILD)/riffle $(REFERENCE_MODULES) ## check that the scenarios catch planted bugs
	@CC='$(CC)' $(LUA) coverage/mutate.lua $(BUILD)/riffle coverage/mutants.lua '$(ONLY)'
