$(BUILD)/fuzz_firestore: $(call objects,sim/serve/tests/support_client.c)
