# `make dist`, `make deb` and `make rpm`. Both packages are built from the tarball, so neither needs git.

PACKAGES = $(BUILD)/packages
SOURCES = .ci .clang-format .clang-tidy .gitignore CHANGELOG.md LICENSE Makefile README.md \
	$(FOLDERS) contrib docs etc man tests
TARBALL = $(PACKAGES)/fabric-check-$(VERSION).tar.gz

# The project has no address. A site that hands its packages on puts its own here.
PACKAGER ?= fabric-check local build <nobody@fabric-check.invalid>

.PHONY: dist deb rpm
dist: $(TARBALL)
deb rpm: %: $(PACKAGES)/%.built
	@cat $<

# Replaced only if it differs, so that the packages are built once.
$(TARBALL): FORCE
	@mkdir -p $(@D)
	@tar -czf $@.new --sort=name --owner=0 --group=0 --numeric-owner --mode=go-w,a+rX \
		--transform='s|^|fabric-check-$(VERSION)/|S' $(SOURCES)
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

# The release whose headers the compiler finds, and the first number past it, as a script for sed.
$(PACKAGES)/fields.sed: FORCE
	@mkdir -p $(@D)
	@number=$$(echo SLURM_VERSION_NUMBER | $(CC) -E -P -imacros slurm/slurm_version.h - | tail -n 1) && \
	[ -n "$$number" ] && major=$$(($$number >> 16)) minor=$$(($$number >> 8 & 255)) && \
	printf 's|@VERSION@|%s|g; s|@SLURM@|%d.%02d|g; s|@PAST_SLURM@|%d.%02d|g; s|@PACKAGER@|%s|g\n' \
		$(VERSION) $$major $$minor $$major $$((minor + 1)) "$(subst &,\&,$(PACKAGER))" >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

# Each of these lists what was built.
$(PACKAGES)/%.built: $(TARBALL) $(PACKAGES)/fields.sed
	SOURCE_DATE_EPOCH=$(call source_date,+%s) contrib/package/build $* $^ $(PACKAGES) >$@
