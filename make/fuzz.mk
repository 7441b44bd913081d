# make fuzz TARGET=recording SECONDS=600. The targets are in tests/fuzz/targets.c.
TARGET ?= recording
SECONDS ?= 60
# libdw allocates for as many registers as a table names, and copes with a refusal.
FUZZ_MEMORY = allocator_may_return_null=1:max_allocation_size_mb=256
FUZZ_OPTIONS = -DDWELL_SANITIZE=ON -DDWELL_TESTS=ON -DCMAKE_C_COMPILER=clang-22 \
	-DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link

.PHONY: fuzz
fuzz:
	@scripts/install-packages build test fuzz
	@$(call tree,fuzz,$(FUZZ_OPTIONS))
	@ninja -C out/fuzz fuzzer
	@$(PYTHON) -B tests/fuzz/seeds.py out/fuzz/corpus
	ASAN_OPTIONS=$(FUZZ_MEMORY) DWELL_FUZZ=$(TARGET) \
		out/fuzz/fuzzer -max_total_time=$(SECONDS) -timeout=10 -max_len=65536 \
		-artifact_prefix=out/fuzz/$(TARGET). out/fuzz/corpus/$(TARGET)
