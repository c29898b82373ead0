# `make check-model [SEEDS='1 2 3']`: the rules of policy/ on a model of 10,000 nodes. See docs/reference/incidents.md.

# With this one, two that watch overshoot the budget.
SEEDS ?= 3

$(BUILD)/model: $(call objects,tests/model policy policy/* util)
	$(call step,link    $@)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) $(LDLIBS)

.PHONY: check-model
check-model: $(BUILD)/model
	@for seed in $(SEEDS); do $< $$seed || exit; done
