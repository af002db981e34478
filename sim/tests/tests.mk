# Each tests/test_*.c is a cmocka program. Each tests/support_*.c is linked into those that use it.

TEST_SOURCES := $(call find,sim rules reference coverage scenarios,test_*.c)
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(TEST_SOURCES))
TEST_SUPPORT := $(BUILD)/libsupport.a

$(call objects,$(filter-out $(PRODUCT_SOURCES),$(C_SOURCES))): WARNINGS := -Wall

$(TEST_SUPPORT): $(call objects,$(call find,sim rules reference coverage scenarios,support_*.c))
	@rm -f $@
	@$(AR) rcsT $@ $^

$(TEST_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(TEST_SUPPORT) $(CORE)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $(filter %.o,$^) $(TEST_SUPPORT) $(CORE) $(LIBS) -lcmocka

# ONLY=text keeps the programs whose path holds that text.
TEST_RUNS := $(addsuffix .run,$(foreach program,$(TEST_PROGRAMS),\
               $(if $(findstring $(or $(ONLY),/),$(program)),$(program))))

.PHONY: test $(TEST_RUNS)
test: all $(TEST_RUNS) ## run the tests (ONLY=text picks programs by path)
	@sh sim/tests/tally.sh $(TEST_RUNS:.run=.log)

$(TEST_RUNS): %.run: % all
	@GITHUB_ACTIONS= RIFFLE_BUILD='$(CURDIR)/$(BUILD)' $< >$<.log 2>&1; status=$$?; \
	  if [ $$status = 0 ]; then echo "$<"; grep -E '^\[  (PASSED|SKIPPED) +\] (tests: )?[0-9]' $<.log | cut -d, -f1; \
	  else cat $<.log; fi; exit $$status
