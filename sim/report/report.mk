# The page's style and script go into the program as they are.
$(call objects,sim/report/html/page.c): sim/report/html/page.css sim/report/html/page.js

.PHONY: test-browser
test-browser: ## test the HTML report in headless Chromium, which it installs
	@sh .ci/install-packages chromium
	@$(MAKE) test ONLY=report/tests/test_browser
