# CMake does the building. Its trees are in out/, and the finished programs in build/.
PREFIX ?= /usr/local
# The distribution's Python is the one that sees its python3-* packages.
PYTHON ?= /usr/bin/python3
PYTEST = $(PYTHON) -B -m pytest -q tests/e2e $(TESTS)
# Sampling is statistical, and a shared machine has outliers: a test must fail again, alone.
end_to_end = $(PYTEST) --cache-clear -n 2 --dist loadfile $(1) || $(PYTEST) --last-failed $(1)

C_FILES = $(shell find src include tests bench examples -name '*.[ch]' -o -name '*.cpp')

.PHONY: all demo test sanitize lint format bench install clean

# $(call tree,NAME,OPTIONS) configures out/NAME, afresh if the checkout has moved.
tree = grep -qsx 'CMAKE_HOME_DIRECTORY:INTERNAL=$(CURDIR)' out/$(1)/CMakeCache.txt && \
	test -f out/$(1)/build.ninja || \
	{ rm -rf out/$(1) && cmake -S . -B out/$(1) -G Ninja --log-level=WARNING $(2); }

all:
	@scripts/install-packages build
	@$(call tree,release,-DDWELL_OUTPUT='$(CURDIR)/build')
	@ninja -C out/release

demo: all
	@scripts/demo

test:
	@scripts/install-packages build test
	@$(MAKE) --no-print-directory all
	@$(call tree,sanitize,-DDWELL_SANITIZE=ON -DDWELL_TESTS=ON)
	@ninja -C out/sanitize unit-tests
	out/sanitize/unit-tests
	$(call end_to_end)

# The end-to-end tests again, under AddressSanitizer and UndefinedBehaviorSanitizer.
sanitize:
	@scripts/install-packages build test
	@$(call tree,sanitize,-DDWELL_SANITIZE=ON -DDWELL_TESTS=ON)
	@ninja -C out/sanitize
	export DWELL_BUILD=out/sanitize; $(call end_to_end,-m 'not release_only')

lint:
	@scripts/install-packages build test lint
	@$(call tree,lint,-DCMAKE_COMPILE_WARNING_AS_ERROR=ON -DDWELL_TESTS=ON)
	ninja -C out/lint
	@clang-format-22 --dry-run --Werror $(C_FILES)
	find src tests/unit tests/fuzz bench/*.c -name '*.c' | xargs -P "$$(nproc)" -n 8 clang-tidy-22 --quiet -p out/lint
	scripts/check-includes
	shellcheck .ci/run scripts/*
	$(PYTHON) -m black --quiet --check bench tests
	$(PYTHON) -m flake8 bench tests
	$(PYTHON) -m mypy --cache-dir out/mypy bench

format:
	@clang-format-22 -i $(C_FILES)
	$(PYTHON) -m black --quiet bench tests

bench: all
	@scripts/install-packages bench
	@ninja -C out/release bench-tools
	$(PYTHON) -B bench/run.py $(BENCH)

install: all
	cmake --install out/release --prefix '$(PREFIX)'

clean:
	rm -rf build out

include $(wildcard make/*.mk)
