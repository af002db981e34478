# Scenarios whose actors need Node or Python. Each folder's npm packages are installed under build/,
# and linked from beside the programs that use them.

.PHONY: clients test-clients bench-programs
build/npm/%/node_modules/.package-lock.json: scenarios/%/package.json scenarios/%/package-lock.json
	@command -v npm >/dev/null || sh .ci/install-packages nodejs npm
	@mkdir -p build/npm/$* && cp $^ build/npm/$*
	@cd build/npm/$* && npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel=error
	@ln -sfn ../../build/npm/$*/node_modules scenarios/$*/node_modules

clients: build/npm/programs/node_modules/.package-lock.json ## install the clients that scenarios/programs uses
	@sh .ci/install-packages python3-psycopg2 python3-coverage

test-clients: all clients ## run programs on Node and Python as actors, and the manual's examples of them
	@$(BUILD)/riffle run scenarios/programs
	@sh scenarios/programs/tests/clients.sh $(BUILD)/riffle
	+@RIFFLE_TEST_NODE_MODULES=$(CURDIR)/build/npm/programs/node_modules $(MAKE) test ONLY=test_docs

bench-programs: all clients ## time the proof of the Drizzle checker beside one plain run
	@sh .ci/install-packages hyperfine postgresql
	@sim/stores/postgres_server/with-postgres bash scenarios/programs/tests/bench.sh $(BUILD)/riffle
