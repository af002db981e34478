# The proof of the Lantern rules, and the checks of `rules diff` that take too long for `make test`.

DIFF_SOUNDNESS := $(BUILD)/rules/diff/tests/soundness
MUTATIONS ?= 2100

$(DIFF_SOUNDNESS): $(call objects,$(addprefix rules/diff/tests/,soundness.c support_mutation.c \
                                    support_edits.c support_audit.c) rules/tests/support_grammar.c) $(CORE)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBS)

.PHONY: prove-lantern soundness-diff confirm-diff bench-diff
test: $(if $(ONLY),,prove-lantern)
prove-lantern: $(BUILD)/riffle $(BUILD)/riffle-full ## prove that the Lantern rules only tighten, and audit them
	@sh rules/diff/tests/prove_lantern.sh $(BUILD)/riffle rules/lantern

soundness-diff: $(DIFF_SOUNDNESS) ## test the proofs of rules diff on seeded mutations (MUTATIONS)
	@$(DIFF_SOUNDNESS) applications 1 $(MUTATIONS)
	@$(DIFF_SOUNDNESS) grammar 1 $$(($(MUTATIONS) / 4))
	@$(DIFF_SOUNDNESS) hidden 1 $$(($(MUTATIONS) / 4))

# Emulator 1.19.9 still makes get() of a missing document an error, so it cannot judge that pair.
CONFIRMED_PAIRS = $(filter-out %/missing-is-null,$(wildcard rules/diff/tests/pairs/*))
confirm-diff: $(BUILD)/riffle $(BUILD)/riffle-full $(BUILD)/rules/tests/ask_emulator ## put the witnesses of rules diff to the emulator
	@$(WITH_EMULATOR) sh rules/diff/tests/confirm.sh $(BUILD) $(CONFIRMED_PAIRS)

bench-diff: $(BUILD)/riffle $(BUILD)/riffle-full ## time rules diff against the emulator's start
	@$(WITH_EMULATOR) bash rules/diff/tests/bench.sh $(BUILD)
