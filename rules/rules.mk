# Checks of the rules evaluator that take too long for `make test`. docs/rules.md describes them.

RULES_TOOLS := $(BUILD)/rules/tests/ask_emulator $(BUILD)/rules/tests/generate_suites
RULES_SUITES := $(wildcard rules/lantern/*.json rules/tests/conformance/*.json \
                           rules/tests/recorded/*.json)
FIRST_SEED ?= 1
SEEDS ?= 120

# Suites run on several threads, which would corrupt plain gcov counters.
$(BUILD)/obj/rules/%.o: CFLAGS_coverage += -fprofile-update=atomic
$(BUILD)/obj/sim/base/%.o: CFLAGS_coverage += -fprofile-update=atomic

$(RULES_TOOLS): $(BUILD)/%: $(BUILD)/obj/%.o $(call objects,rules/tests/support_grammar.c) $(CORE)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBS)

.PHONY: confirm-rules compare-rules bench-rules
confirm-rules: $(RULES_TOOLS) ## ask the emulator whether the rules suites expect the right verdicts
	@$(WITH_EMULATOR) $(BUILD)/rules/tests/ask_emulator $(RULES_SUITES)

compare-rules: $(RULES_TOOLS) ## compare riffle with the emulator on random rules (FIRST_SEED, SEEDS)
	@rm -rf $(BUILD)/generated-rules && mkdir $(BUILD)/generated-rules
	@$(BUILD)/rules/tests/generate_suites $(BUILD)/generated-rules $(FIRST_SEED) $(SEEDS)
	@$(WITH_EMULATOR) $(BUILD)/rules/tests/ask_emulator $(BUILD)/generated-rules/*.json

bench-rules: $(BUILD)/riffle $(RULES_TOOLS) ## time rules test against the warm emulator
	@$(WITH_EMULATOR) sh rules/tests/bench.sh $(BUILD)
