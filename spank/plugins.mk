# The plugin's two files. Slurm starts a process after each job for a plugin that so much as has an epilog, so the
# second lacks the symbol.

PLUGINS = $(BUILD)/fabric_check.so $(BUILD)/fabric_check_prolog.so
PLUGIN_UTILITIES = $(call objects,util/shortcut) $(patsubst %,$(BUILD)/obj/util/%.o,child clash clock config_files \
	expectation file job_files job_folder log memory owned text trust)
PLUGIN_OBJECTS = $(filter-out %/spank/epilog.o,$(call objects,spank)) $(PLUGIN_UTILITIES)

all: $(PLUGINS)
$(BUILD)/fabric_check.so: $(BUILD)/obj/spank/epilog.o
$(BUILD)/fabric_check_prolog.so: $(call objects,spank/prolog_only)

# Bound lazily whatever LDFLAGS says, since doctor loads it without the Slurm program that it calls into.
$(PLUGINS): $(PLUGIN_OBJECTS) spank/exports.map
	$(call step,link    $@)$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,lazy,--version-script=spank/exports.map -o $@ $(filter %.o,$^) -pthread
