# `make check-package`: the installation and both packages. It needs no lab, and installs nothing on this machine.

PACKAGE_SUITES = $(addprefix check-package-,install man completion deb rpm)

.PHONY: check-package $(PACKAGE_SUITES)
check-package: $(PACKAGE_SUITES)
$(PACKAGE_SUITES): check-package-%:
	@tests/package/$* $(BUILD)

check-package-man check-package-completion: all
check-package-install: $(PACKAGES)/clone.built
check-package-deb: $(PACKAGES)/deb.built
check-package-rpm: $(PACKAGES)/rpm.built

# A clone of a git URL, compiled for another PREFIX. The repository is made from the tarball, so that it has what is
# not yet committed, and is gone before the build.
$(PACKAGES)/clone.built: $(TARBALL)
	rm -rf $(@D)/origin $(@D)/clone && mkdir $(@D)/origin
	tar -xf $< -C $(@D)/origin --strip-components=1
	cd $(@D)/origin && git init -q && git add . && \
		git -c user.name=test -c user.email=test@fabric-check.invalid -c commit.gpgsign=false commit -qm Sources
	git clone -q 'file://$(abspath $(@D))/origin' $(@D)/clone
	rm -rf $(@D)/origin
	$(MAKE) -s -C $(@D)/clone BUILD=build PREFIX=/opt/fabric-check CFLAGS=-O0
	touch $@
