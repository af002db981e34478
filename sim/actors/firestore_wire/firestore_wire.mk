# Only the descriptors of the generated code are used, so no source includes its header.

GENERATED_API := $(BUILD)/generated/firestore.pb-c

$(GENERATED_API).c: sim/actors/firestore_wire/firestore.proto
	@mkdir -p $(@D)
	@protoc-c --proto_path=$(<D) --c_out=$(@D) $(<F)

$(GENERATED_API).o: $(GENERATED_API).c
	@echo "cc $<"
	@$(COMPILE) -c $< -o $@

$(CORE): $(GENERATED_API).o
