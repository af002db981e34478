$(call objects,sim/cli/command_init.c): $(wildcard sim/install/templates/*)
