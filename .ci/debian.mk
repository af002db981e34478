# Debian 13 has a newer compiler and newer libraries, libpg_query 17 among them.

DEBIAN13_ROOT ?= build/debian13

.PHONY: test-debian13
test-debian13: ## as root: build and test in a Debian 13 chroot (DEBIAN13_ROOT, ONLY, CFLAGS)
	@sh .ci/in-debian trixie '$(DEBIAN13_ROOT)' \
	  make -k deps test STRICT=1 CFLAGS='$(CFLAGS)' ONLY='$(ONLY)'
