# `make soak`: 20,000 jobs under faults on real Slurm, and the same without the plugin. See docs/soak.md.

.PHONY: soak check-soak
soak: check-soak
	contrib/install-deps build lab
	export SEED=$${SEED:-$$(shuf -i 1-32767 -n 1)}; status=0; \
		tests/soak/run || status=1; \
		PLUGIN=off tests/soak/run || status=1; \
		tests/soak/compare $(foreach suite,bookworm trixie,build/soak/$(suite) build/soak/$(suite)-off) && exit $$status

check: check-soak
check-soak:
	@tests/soak/tally-test
