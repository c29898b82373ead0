# `make check-el8`: builds with EL8's compiler, glibc, kernel headers and libraries as conda-forge has them, and runs
# on those libraries the tests that lean most on them. EL8_TESTS=check-cli runs more.

EL8 = $(BUILD)/el8
EL8_ROOT = $(abspath $(EL8))/root
EL8_SYSROOT = $(EL8_ROOT)/x86_64-conda-linux-gnu/sysroot
EL8_PACKAGES = gcc_impl_linux-64=8 sysroot_linux-64=2.28 kernel-headers_linux-64=4.18 rdma-core=28 json-c=0.13 \
	yaml=0.1.7 libarchive=3.3 libsodium=1.0.18 libnl munge
EL8_TESTS ?= $(addprefix check-cli-,released history capture policy-lint)
EL8_INSTALL = $(FROM_CONDA_FORGE) --prefix $(EL8_ROOT)

# gcc 8 gives these warnings for sound code. The program runs on the sysroot's loader, not on this machine's.
EL8_MAKE = $(MAKE) --no-print-directory BUILD=$(EL8) CC=$(EL8_ROOT)/bin/x86_64-conda-linux-gnu-gcc CFLAGS=-O0 \
	WERROR='-Werror -Wno-missing-field-initializers -Wno-conversion -Wno-sign-conversion' \
	CPPFLAGS='-isystem $(EL8_ROOT)/include' LIBNL_INCLUDE=$(EL8_ROOT)/include/libnl3 \
	LDFLAGS='-L$(EL8_ROOT)/lib -Wl,-z,now,--disable-new-dtags,-rpath,$(EL8_SYSROOT)/lib64:$(EL8_ROOT)/lib \
		-Wl,--dynamic-linker=$(EL8_SYSROOT)/lib64/ld-linux-x86-64.so.2'

# Of Slurm only the library is needed. conda-forge has no libcsv, whose header suits any system.
$(EL8)/root.made: tests/el8/el8.mk
	rm -rf $(EL8)
	micromamba create $(EL8_INSTALL) $(EL8_PACKAGES)
	micromamba install $(EL8_INSTALL) --no-deps slurm=22.05
	cp /usr/include/csv.h $(EL8_ROOT)/include/
	touch $@

.PHONY: el8-root build-el8 check-el8
ifneq ($(HAS_MICROMAMBA),)
el8-root: $(EL8)/root.made
build-el8: el8-root
	+@$(EL8_MAKE) all
check-el8: build-el8
	+@OWN_SYSROOT=$(EL8_SYSROOT) $(EL8_MAKE) --keep-going --output-sync=target $(EL8_TESTS)
else
el8-root build-el8:
check-el8:
	@echo 'skip check-el8: it needs micromamba'
endif
