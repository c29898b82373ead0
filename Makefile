VERSION = 0.2.0

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
PLUGINDIR ?= $(PREFIX)/lib/slurm
HOOKDIR ?= $(PREFIX)/libexec/fabric-check
DOCDIR ?= $(PREFIX)/share/doc/fabric-check
BUILD ?= build
LIBNL_INCLUDE ?= /usr/include/libnl3

# The suites are independent, so they run side by side.
ifneq ($(and $(filter 0,$(MAKELEVEL)),$(filter check check-unit check-cli,$(MAKECMDGOALS))),)
MAKEFLAGS += -j$(shell nproc) --output-sync=target --keep-going
endif
# The README's commands build on all processors.
ifneq ($(and $(filter 0,$(MAKELEVEL)),$(filter test demo,$(MAKECMDGOALS))),)
MAKEFLAGS += -j$(shell nproc) --no-print-directory
endif

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
LDFLAGS ?= -Wl,-z,relro,-z,now
WARNINGS = -Wall -Wextra -Wconversion -Wshadow $(WERROR)
# SLURM_BACKWARD_COMPAT keeps job ids as numbers in the API of Slurm 26.05.
DIALECT = -std=c11 -D_GNU_SOURCE -DSLURM_BACKWARD_COMPAT -I. -isystem $(LIBNL_INCLUDE) \
	-DVERSION='"$(VERSION)"' -DPROGRAM_PATH='"$(BINDIR)/fabric-check"' \
	-DPLUGIN_PATH='"$(PLUGINDIR)/fabric_check.so"' -DHOOK_FOLDER='"$(HOOKDIR)"'
COMPILE = $(CC) $(DIALECT) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -fPIC -MMD -MP
# A recipe that starts with $(call step,TEXT) prints that text, or with V=1 its command.
step = $(if $(filter 1,$(V)),,@$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,echo '  $(1)';) )
LIBS = -lslurm -lyaml -ljson-c -ldl -pthread
VERBS_LIBS = -libverbs

# Each includes only those after it.
FOLDERS = spank admin prolog peer check controller record probe policy util

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(addsuffix /*.c,$(1))))
CORE = $(call objects,$(foreach folder,$(filter-out spank admin,$(FOLDERS)),$(folder) $(folder)/*))

.PHONY: all clean lint test check demo bench FORCE
all: $(BUILD)/fabric-check

$(BUILD)/fabric-check: $(call objects,admin admin/*) $(CORE)
	$(call step,link    $@)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) $(VERBS_LIBS) $(LDLIBS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(call step,compile $<)$(COMPILE) -c -o $@ $<

# Installed paths and the version are compiled in, so a new PREFIX or VERSION must rebuild what names them.
$(patsubst %.c,$(BUILD)/obj/%.o,$(shell grep -rlw VERSION --include=*.c $(FOLDERS))) \
$(BUILD)/obj/spank/launch.o $(call objects,admin/doctor): $(BUILD)/bindir
$(BUILD)/bindir: FORCE
	@mkdir -p $(@D)
	@paths='$(VERSION) $(BINDIR) $(PLUGINDIR) $(HOOKDIR)'; echo "$$paths" | cmp -s - $@ || echo "$$paths" >$@

clean:
	rm -rf $(BUILD)

C_FILES = $(shell find $(FOLDERS) contrib tests -name '*.[ch]')
SCRIPTS = $(shell grep -rlE '^(.!.*[/ ](ba)?sh$$|. shellcheck shell=)' .ci contrib etc tests)

lint: $(patsubst %.c,$(BUILD)/tidy/%,$(filter %.c,$(C_FILES)))
	$(call step,check the includes)contrib/check-includes $(FOLDERS)
	$(call step,check the format)clang-format --dry-run -Werror $(C_FILES)
	$(call step,check the scripts)shellcheck -x $(SCRIPTS)

$(BUILD)/tidy/contrib/lab/%: TIDY_FLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags ompi-c))
$(BUILD)/tidy/%: %.c .clang-tidy $(filter %.h,$(C_FILES))
	$(call step,tidy    $<)clang-tidy --quiet $< -- $(DIALECT) $(WARNINGS) $(TIDY_FLAGS) 2>/dev/null
	@mkdir -p $(@D) && touch $@

# Installing comes first and apart, since the build needs what it brings.
test demo bench:
	$(call step,look for missing packages)contrib/install-deps build lab $(if $(filter test,$@),check fuzz)
	@$(MAKE) --no-print-directory all
	+$(call step,start the $@)$(run_$@)

run_demo = contrib/demo
run_bench = contrib/bench/run $(PARTS)
run_test = $(MAKE) --output-sync=target test-machines check check-model check-package fuzz && tests/slurm/run && tests/lab/run

include spank/plugins.mk contrib/bench/bench.mk contrib/package/install.mk
-include tests/tests.mk $(wildcard tests/*/*.mk)
-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d)
