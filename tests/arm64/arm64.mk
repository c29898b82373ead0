# `make check-arm64`: the unit and command-line tests, built for arm64 and run under qemu-user with 64 KiB pages.

ARM64 = $(BUILD)/arm64
ARM64_ROOT = $(abspath $(ARM64))/root
ARM64_CC ?= aarch64-linux-gnu-gcc
ARM64_TESTS ?= check-unit check-cli

# With no sanitizers, the unit tests share the program's objects.
ARM64_MAKE = tests/arm64/emulate $(ARM64_ROOT) $(MAKE) --no-print-directory BUILD=$(ARM64) \
	CC='$(ARM64_CC) --sysroot=$(ARM64_ROOT)' LIBNL_INCLUDE=$(ARM64_ROOT)/usr/include/libnl3 \
	CFLAGS=-O1 WERROR=-Werror SANITIZE= SANITIZED=$(ARM64)/obj

.PHONY: arm64-root build-arm64 check-arm64
arm64-root:
	@contrib/install-deps build check arm64
	@contrib/lab/bootstrap-root --unpack-for=arm64 $(ARM64_ROOT) "$$(. /etc/os-release && echo "$$VERSION_CODENAME")" \
		$$(contrib/install-deps --list build | grep '^lib')
build-arm64: arm64-root
	+@$(ARM64_MAKE) all unit-tests
check-arm64: build-arm64
	+@$(ARM64_MAKE) --keep-going --output-sync=target $(ARM64_TESTS)
