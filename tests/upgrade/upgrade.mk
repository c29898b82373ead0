# `make check-upgrade`: from the last release's package to today's, in the lab. It needs the git history. Not in CI.

RELEASED_COMMIT = 7b29eb9
RELEASED_TREE = $(BUILD)/upgrade/$(RELEASED_COMMIT)

.PHONY: check-upgrade upgrade-packages
check-upgrade: upgrade-packages
	tests/upgrade/run $(RELEASED_TREE) $(PACKAGES)

upgrade-packages: all $(RELEASED_TREE)/build/packages/deb.built $(BUILD)/packages/deb.built

$(RELEASED_TREE)/build/packages/deb.built:
	rm -rf $(RELEASED_TREE) && mkdir -p $(RELEASED_TREE)
	git archive $(RELEASED_COMMIT) | tar -x -C $(RELEASED_TREE)
	$(MAKE) -s -C $(RELEASED_TREE) BUILD=build deb
