# The man page, installation and packages. docs/install.md describes them.

PREFIX ?= /usr/local
MAINTAINER ?= riffle
VERSION := $(shell sed -n 's/.*define RIFFLE_VERSION "\(.*\)"/\1/p' sim/include/riffle.h)
DEB = $(BUILD)/riffle_$(VERSION)_$(shell dpkg --print-architecture).deb
TARBALL := build/riffle-$(VERSION).tar.gz
DISTRIBUTED := Makefile README.md coverage docs reference rules scenarios sim \
               .ci .clang-format .clang-tidy .gitignore .luacheckrc

PRODUCTS += $(BUILD)/riffle.1

$(call objects,sim/cli/command_init.c): $(wildcard sim/install/templates/*)

$(BUILD)/riffle.1: sim/install/manual.lua sim/install/riffle.1.in $(BUILD)/riffle $(BUILD)/riffle-full
	@$(LUA) sim/install/manual.lua $(BUILD)/riffle sim/install/riffle.1.in >$@

# The scripts get paths through the environment, where any character is safe.
export DESTDIR
install uninstall: export PREFIX := $(PREFIX)
deb: export MAINTAINER := $(MAINTAINER)
WITH_NAMES = BUILD=$(BUILD) VERSION=$(VERSION) SONAME=$(SONAME)

.PHONY: install uninstall dist deb test-install
install: all ## install under PREFIX (/usr/local), staged in DESTDIR if that is set
	@$(WITH_NAMES) sh sim/install/install.sh install

uninstall: ## remove what install put under PREFIX
	@$(WITH_NAMES) sh sim/install/install.sh uninstall

dist: ## pack the sources as build/riffle-VERSION.tar.gz
	@mkdir -p build
	@tar --create --gzip --file $(TARBALL) --sort=name --owner=0 --group=0 --numeric-owner \
	  --mode=u+w,go=rX --exclude=docs/example/build --exclude=node_modules \
	  --transform 's,^,riffle-$(VERSION)/,S' $(DISTRIBUTED)
	@echo "Built $(TARBALL)"

deb: all ## build a Debian package in build/ (MAINTAINER="Name <address>")
	@$(WITH_NAMES) sh sim/install/deb.sh $(DEB)

test-install: deb dist ## use the package's contents as a new project would, away from the sources
	@sh .ci/install-packages postgresql python3-psycopg2
	@bash sim/install/tests/new_project.sh $(DEB) $(TARBALL)
