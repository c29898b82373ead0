# `make check`: the unit tests under sanitizers, then the command line's. It needs no Slurm daemon and no device.

SANITIZED = $(BUILD)/sanitized
# -g1 keeps the line numbers for reports, and compiles a fifth sooner.
SANITIZE = -O1 -g1 -U_FORTIFY_SOURCE -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
UNIT_TESTS = $(patsubst %.c,$(SANITIZED)/%,$(wildcard tests/unit/*_test.c))
UNIT_SHARED = $(CORE:$(BUILD)/obj/%=$(SANITIZED)/%) \
	$(patsubst %.c,$(SANITIZED)/%.o,$(filter-out %_test.c,$(wildcard tests/unit/*.c tests/doubles/*.c)))

$(SANITIZED)/%.o: %.c
	@mkdir -p $(@D)
	$(call step,compile $< with sanitizers)$(COMPILE) $(SANITIZE) -c -o $@ $<

# The doubles stand in for libibverbs, and for the live node's root folder and interfaces.
$(UNIT_TESTS): %: %.o $(UNIT_SHARED)
	$(call step,link    $@)$(CC) $(SANITIZE) $(LDFLAGS) -Wl,--wrap=sysfs_open,--wrap=ethtool_has_driver,--wrap=ethtool_statistic -o $@ $^ $(LIBS) -lcmocka $(LDLIBS)

# Libraries that the probes load. A test finds them from its own path.
DOUBLES = $(BUILD)/doubles
UCX_VARIANTS = pass wrong-stack tcp-only corrupt stall abort hang no-memory
BUILD_DOUBLE = $(call step,compile $@)mkdir -p $(@D) && $(CC) $(DIALECT) $(WARNINGS) -shared -fPIC -Wl,-soname,$(@F) -o $@ $<

$(DOUBLES)/ucx-%/libucp.so.0: tests/doubles/libucp/libucp.c
	$(BUILD_DOUBLE) -DVARIANT='"$*"'
$(DOUBLES)/libdat2.so.2: tests/doubles/libdat/libdat.c
	$(BUILD_DOUBLE)
$(DOUBLES)/no_ucx.so: tests/doubles/loader/no_ucx.c
	$(BUILD_DOUBLE)

$(SANITIZED)/tests/unit/ucx_stage_test: | $(UCX_VARIANTS:%=$(DOUBLES)/ucx-%/libucp.so.0) $(DOUBLES)/no_ucx.so
$(SANITIZED)/tests/unit/dapl_stage_test: | $(DOUBLES)/libdat2.so.2

CLI_SUITES = $(addprefix check-cli-,limits report run incidents env hardware bug-reports capture policy-init \
	policy-lint policy-storage report-page history metrics notify explain why gpu includes released report-cables)

.PHONY: unit-tests check-unit check-cli $(UNIT_TESTS:=.run) $(CLI_SUITES)
check: $(CLI_SUITES) $(UNIT_TESTS:=.run)
unit-tests: $(UNIT_TESTS)
check-unit: $(UNIT_TESTS:=.run)
check-cli: $(CLI_SUITES)

$(UNIT_TESTS:=.run): %.run: %
	@if $(abspath $<) >$<.log 2>&1; then \
		echo "ok   $(<F): $$(grep -c '^\[ *OK \]' $<.log) tests$$(sed -n 's/^\[ *SKIPPED *\] \([0-9]*\) test.*/, \1 skipped/p' $<.log)"; \
		grep '^skip ' $<.log || true; \
	else \
		echo "FAIL $(<F)"; grep -vE '^\[ *(RUN|OK) *\]' $<.log; exit 1; \
	fi

$(CLI_SUITES): check-cli-%: all
	@tests/cli/$* $(BUILD)/fabric-check

# Optional. Debian 12's jq takes seven times as long to start, and the command line's tests start it thousands of times.
HAS_MICROMAMBA := $(shell command -v micromamba 2>/dev/null)
FROM_CONDA_FORGE = --quiet --yes --override-channels --channel conda-forge
.PHONY: quick-jq
quick-jq: $(if $(HAS_MICROMAMBA),build/tools/jq/bin/jq)
build/tools/jq/bin/jq:
	micromamba create $(FROM_CONDA_FORGE) --prefix $(abspath build/tools/jq) jq=1.8

.PHONY: check-captures
check-captures: $(BUILD)/fabric-check
	@if [ -d '$(CAPTURES)' ]; then tests/cli/captures '$(CAPTURES)' $<; else echo 'No folder in CAPTURES: skipped.'; fi

# What the cluster tests run on. Under -j, the downloads overlap with the tests that need no cluster.
.PHONY: test-machines lab-image slurm-roots
test-machines: lab-image slurm-roots
lab-image:
	@contrib/lab/build-image build/lab/image
slurm-roots:
	@tests/slurm/run --build-only

-include $(wildcard $(UNIT_SHARED:.o=.d) $(UNIT_TESTS:=.d))
