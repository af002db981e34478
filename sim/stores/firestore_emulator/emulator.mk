# A test program that needs the emulator is test_*_on_emulator.c. It skips without one.

WITH_EMULATOR := sim/stores/firestore_emulator/with-emulator

.PHONY: test-emulator
test-emulator: all ## run the tests that need the Firestore emulator, if it is installed
	+@EMULATOR_OPTIONAL=1 $(WITH_EMULATOR) $(MAKE) test ONLY=_on_emulator
