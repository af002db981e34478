# Google's SDKs are installed in the build folder, and linked from beside the programs that use them.

SDKS := build/sdks/node_modules
OFFLINE := sim/serve/tests/offline

$(SDKS)/.package-lock.json: scenarios/sdk/package.json scenarios/sdk/package-lock.json
	@command -v npm >/dev/null || sh .ci/install-packages nodejs npm
	@mkdir -p build/sdks && cp $^ build/sdks
	@cd build/sdks && npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel=error

.PHONY: sdks lint-js test-sdks bench-serve
sdks: $(SDKS)/.package-lock.json ## install Google's SDKs for scenarios/sdk
	@sh .ci/install-packages iproute2 procps
	@ln -sfn ../../$(SDKS) scenarios/sdk/node_modules

lint-js: sdks ## run ESLint
	@NODE_PATH=$(CURDIR)/$(SDKS) $(SDKS)/.bin/eslint --config .ci/eslint.config.cjs .

test-sdks: all sdks ## run Google's SDKs on riffle, as actors and in tests of rules
	@NODE_PATH=$(CURDIR)/$(SDKS) $(OFFLINE) $(BUILD)/riffle serve firestore -- \
	  node --test scenarios/sdk/rules.test.mjs sim/serve/tests/sdk.test.js
	@$(OFFLINE) $(BUILD)/riffle run scenarios/sdk
	@$(OFFLINE) $(BUILD)/riffle run --set modules=$(CURDIR)/$(SDKS) sim/serve/tests/actors.lua

bench-serve: $(BUILD)/riffle sdks ## time `riffle serve firestore` beside the emulator
	@$(OFFLINE) sim/serve/tests/bench.sh $(BUILD)/riffle \
	  "$${EMULATOR:-$$(dpkg -L google-cloud-cli-firestore-emulator | grep '_emulator$$')}"

$(BUILD)/fuzz_firestore: $(call objects,sim/serve/tests/support_client.c)
