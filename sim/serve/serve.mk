# Checks with Google's SDKs, which always run with no network.

SDKS := build/npm/sdk/node_modules
OFFLINE := sim/serve/tests/offline

.PHONY: sdks lint-scripts test-sdks bench-serve
sdks: $(SDKS)/.package-lock.json ## install Google's SDKs for scenarios/sdk
	@sh .ci/install-packages iproute2 procps

lint-scripts: sdks ## run ESLint, flake8 and ShellCheck, which it installs
	@sh .ci/install-packages flake8 shellcheck
	@NODE_PATH=$(CURDIR)/$(SDKS) $(SDKS)/.bin/eslint --config .ci/eslint.config.cjs .
	@flake8 --max-line-length 100 $(call find,scenarios,*.py)
	@shellcheck --severity=warning $$(grep -rlE '^#(!/bin/(ba)?sh| shellcheck shell)' .ci sim rules reference scenarios)

test-sdks: all sdks ## run Google's SDKs on riffle, as actors and in tests of rules
	@NODE_PATH=$(CURDIR)/$(SDKS) $(OFFLINE) $(BUILD)/riffle serve firestore -- \
	  node --test scenarios/sdk/rules.test.mjs sim/serve/tests/sdk.test.js
	@$(OFFLINE) $(BUILD)/riffle run scenarios/sdk
	@$(OFFLINE) $(BUILD)/riffle run --set modules=$(CURDIR)/$(SDKS) sim/serve/tests/actors.lua

bench-serve: $(BUILD)/riffle sdks ## time `riffle serve firestore` beside the emulator
	@$(OFFLINE) sim/serve/tests/bench.sh $(BUILD)/riffle \
	  "$${EMULATOR:-$$(dpkg -L google-cloud-cli-firestore-emulator | grep '_emulator$$')}"

$(BUILD)/fuzz_firestore: $(call objects,sim/serve/tests/support_client.c)
