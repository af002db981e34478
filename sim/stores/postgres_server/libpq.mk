# A test program that needs a server is test_*_on_postgres.c. It skips without RIFFLE_TEST_POSTGRES.

WITH_POSTGRES := sh .ci/install-packages postgresql && sim/stores/postgres_server/with-postgres

.PHONY: test-postgres test-programs test-expressions
test-postgres: all ## run the tests that need PostgreSQL, on a throwaway server
	+@$(WITH_POSTGRES) $(MAKE) test ONLY=$(or $(ONLY),_on_postgres)

test-programs: $(BUILD)/sim/stores/postgres_server/tests/test_programs_on_postgres ## compare 1,000 random concurrent programs with PostgreSQL
test-expressions: $(BUILD)/sim/stores/postgres/expr/tests/test_generated_on_postgres ## the same for expressions and queries
test-programs test-expressions: all
	+@export RIFFLE_BUILD=$(BUILD) RIFFLE_TEST_PROGRAMS=$(or $(PROGRAMS),1000) \
	  RIFFLE_TEST_SEED=$(or $(SEED),1); $(WITH_POSTGRES) $(filter %_on_postgres,$^)
