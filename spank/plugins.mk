# What the plugin needs besides, and its second file. Slurm starts a process after each job for a plugin that so much
# as has an epilog, so that file lacks the symbol.

PLUGIN_UTILITIES += $(BUILD)/obj/util/job_folder.o $(call objects,util/shortcut)
PLUGIN_OBJECTS = $(filter-out %/spank/epilog.o,$(call objects,spank)) $(PLUGIN_UTILITIES)

all: $(BUILD)/fabric_check_prolog.so
$(BUILD)/fabric_check.so: $(PLUGIN_OBJECTS)
$(BUILD)/fabric_check.so $(BUILD)/fabric_check_prolog.so: spank/exports.map

$(BUILD)/fabric_check_prolog.so: $(PLUGIN_OBJECTS) $(call objects,spank/prolog_only)
	$(call step,link    $@)$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,lazy,--version-script=spank/exports.map -o $@ $(filter %.o,$^) -pthread
