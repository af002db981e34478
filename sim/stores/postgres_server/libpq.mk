# A test program that needs a server is test_*_on_postgres.c. It skips without RIFFLE_TEST_POSTGRES.

WITH_POSTGRES := sh .ci/install-packages postgresql && sim/stores/postgres_server/with-postgres

.PHONY: test-postgres test-programs test-free-runs test-expressions
test-postgres: all ## run the tests that need PostgreSQL, on a throwaway server
	+@$(WITH_POSTGRES) $(MAKE) test ONLY=$(or $(ONLY),_on_postgres)

test-programs: $(BUILD)/sim/stores/postgres_server/tests/test_programs_on_postgres ## compare 1,000 random concurrent programs with PostgreSQL
test-free-runs: $(BUILD)/sim/stores/postgres_server/tests/test_free_runs_on_postgres ## run 1,000 random programs on PostgreSQL with no scheduler
test-expressions: $(BUILD)/sim/stores/postgres/expr/tests/test_generated_on_postgres ## compare 1,000 random expressions and queries with PostgreSQL
test-programs test-free-runs test-expressions: all
	+@export RIFFLE_BUILD=$(BUILD) RIFFLE_TEST_PROGRAMS=$(or $(PROGRAMS),1000) \
	  RIFFLE_TEST_SEED=$(or $(SEED),1); $(WITH_POSTGRES) $(filter %_on_postgres,$^)
