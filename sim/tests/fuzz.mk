# Each tests/fuzz_NAME.c is a libFuzzer target, which `make fuzz-NAME` runs under ASan and UBSan.
# The fuzz_NAME.sh beside it writes the first inputs into a folder, and a dictionary beside that.

FUZZ_SECONDS ?= 600
FUZZ_SOURCES := $(call find,sim rules,fuzz_*.c)
FUZZ_GOALS := $(patsubst fuzz_%.c,fuzz-%,$(notdir $(FUZZ_SOURCES)))
fuzz_source = $(filter %/fuzz_$(1).c,$(FUZZ_SOURCES))

.PHONY: fuzz $(FUZZ_GOALS)
fuzz: $(FUZZ_GOALS) ## fuzz each parser (FUZZ_SECONDS); fuzz-rules, fuzz-sql and so on for one

ifneq ($(MODE),fuzz)
$(FUZZ_GOALS) &:
	@sh .ci/install-packages clang libclang-rt-dev
	+@$(MAKE) MODE=fuzz CC=clang $(or $(filter $(FUZZ_GOALS),$(MAKECMDGOALS)),$(FUZZ_GOALS))
else
.SECONDEXPANSION:
$(BUILD)/fuzz_sql $(BUILD)/fuzz_protocol: $(call objects,sim/stores/postgres/expr/tests/support_answer.c)
$(BUILD)/fuzz_protocol: $(call objects,sim/actors/postgres_wire/tests/support_exchange.c)
$(BUILD)/fuzz_%: $$(call objects,$$(call fuzz_source,$$*)) $(CORE)
	@$(LINK) -fsanitize=fuzzer -o $@ $(filter %.o,$^) $(CORE) $(LIBS)

$(FUZZ_GOALS): fuzz-%: $(BUILD)/fuzz_%
	@mkdir -p $<.corpus
	@sh $(patsubst %.c,%.sh,$(call fuzz_source,$*)) $<.corpus
	+@G_SLICE=always-malloc $< -max_total_time=$(FUZZ_SECONDS) -max_len=16384 -timeout=20 \
	  -dict=$<.corpus.dict -artifact_prefix=$<. $<.corpus
endif
