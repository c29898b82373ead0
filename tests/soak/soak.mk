# `make soak`: jobs under faults, on real Slurm and in the lab. See docs/soak.md.

.PHONY: soak check-soak
soak:
	contrib/install-deps build lab
	$(MAKE) all check-soak
	export SEED=$${SEED:-$$(shuf -i 1-32767 -n 1)}; tests/soak/run && PLUGIN=off tests/soak/run bookworm trixie

check: check-soak
check-soak:
	@tests/soak/tally-test
