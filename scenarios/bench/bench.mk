# docs/performance.md gives the figures and the method.

.PHONY: bench
bench: $(BUILD)/riffle $(BUILD)/riffle-full ## time riffle beside SPIN, isolationtester and the emulator
	@sh .ci/install-packages spin hyperfine time postgresql
	+@sim/stores/postgres_server/with-postgres scenarios/bench/compare $(BUILD)/riffle
	+@$(MAKE) bench-rules
	+@$(MAKE) bench-diff
	+@$(MAKE) bench-programs
	+@$(MAKE) bench-serve
