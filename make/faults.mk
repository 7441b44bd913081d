.PHONY: faults
faults: all
	DWELL_KILLS=1000 $(PYTHON) -B -m pytest -q tests/e2e/test_faults.py
