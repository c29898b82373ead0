# `make soak`: jobs under faults, on real Slurm and in the lab. See docs/soak.md.

.PHONY: soak check-soak
soak:
	contrib/install-deps build lab
	$(MAKE) all check-soak
	tests/soak/run

check: check-soak
check-soak:
	@tests/soak/tally-test
