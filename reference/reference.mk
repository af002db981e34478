# The reference: two Lua modules for scenarios, and the HTTP service.

part_objects = $(call objects,$(wildcard reference/$(1)/*.c))
LANTERNS_OBJECTS := $(call part_objects,lanterns)
LIVENESS_OBJECTS := $(call part_objects,liveness)
# What programs link: everything but the entry points.
REFERENCE_OBJECTS := $(filter-out %/module.o %/main.o,\
                       $(LANTERNS_OBJECTS) $(LIVENESS_OBJECTS) $(call part_objects,api))
REFERENCE_MODULES := $(BUILD)/modules/lanterns.so $(BUILD)/modules/liveness.so

PRODUCTS += $(REFERENCE_MODULES) $(BUILD)/lanterns-api

$(BUILD)/modules/lanterns.so: $(LANTERNS_OBJECTS)
$(BUILD)/modules/liveness.so: $(LIVENESS_OBJECTS)
$(REFERENCE_MODULES):
	@mkdir -p $(@D)
	@echo "link $@"
	@$(LINK) -shared -o $@ $^

$(BUILD)/lanterns-api: $(BUILD)/obj/reference/api/main.o $(REFERENCE_OBJECTS) $(CORE)
	@echo "link $@"
	@$(LINK) -o $@ $^ $(LIBS)

$(patsubst %.c,$(BUILD)/%,$(wildcard reference/tests/test_*.c)): $(REFERENCE_OBJECTS)

.PHONY: demo-api
# The + passes the output on at once. Without it, make would hold it until the service stops.
demo-api: $(BUILD)/lanterns-api ## start lanterns-api with sample data and print a curl line (PORT=n)
	+@reference/api/demo.sh $< $(if $(PORT),--port $(PORT))
