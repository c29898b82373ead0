# `make bench` runs every part; `make bench PARTS='ports slurm'` runs those. docs/performance.md has the methods.

BENCH = $(BUILD)/bench
.PHONY: bench-tools
bench-tools: $(addprefix $(BENCH)/,floor stopwatch coordinator watch empty_prolog.so empty_epilog.so waiting_adapters.so)

LINK_TOOL = $(call step,link    $@)mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

$(BENCH)/floor: $(BUILD)/obj/contrib/bench/floor.o
	$(LINK_TOOL) $(VERBS_LIBS)
$(BENCH)/stopwatch: $(BUILD)/obj/contrib/bench/stopwatch.o
	$(LINK_TOOL)
$(BENCH)/coordinator: $(BUILD)/obj/contrib/bench/coordinator.o $(CORE)
	$(LINK_TOOL) $(LIBS) $(VERBS_LIBS) $(LDLIBS)
ANSWERED_CALLS = slurm_init slurm_load_node slurm_load_node_single slurm_update_node slurm_free_node_info_msg \
	slurm_load_jobs slurm_load_job slurm_update_job slurm_free_job_info_msg syslog __syslog_chk
$(BENCH)/watch: $(BUILD)/obj/contrib/bench/watch.o $(CORE)
	$(LINK_TOOL) $(ANSWERED_CALLS:%=-Wl,--wrap=%) $(LIBS) $(VERBS_LIBS) $(LDLIBS)
$(BENCH)/empty_%.so: contrib/bench/empty.c
	$(LINK_TOOL) -shared -fPIC $(DIALECT) $(WARNINGS) -DWITH_$*
$(BENCH)/waiting_adapters.so: $(patsubst %.c,$(BUILD)/obj/%.o,contrib/bench/waiting_adapters.c \
		$(wildcard tests/doubles/verbs_*.c) util/clock.c util/memory.c util/text.c)
	$(LINK_TOOL) -shared
