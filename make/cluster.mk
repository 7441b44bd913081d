# Booting 64 emulated CPUs takes too long for every test run.
.PHONY: test-full-node
test-full-node: all guest
	DWELL_SLOW_TESTS=1 $(PYTHON) -B -m pytest -q tests/e2e/test_full_node.py
