# What the cluster tests run beside the product. tests/slurm/run builds it in each root.

.PHONY: slurm-test-tools
slurm-test-tools: $(BUILD)/slurm-tests/bad_peer $(BUILD)/slurm-tests/adapter.so $(BUILD)/slurm-tests/odd_controller.so

$(BUILD)/slurm-tests/bad_peer: $(BUILD)/obj/tests/slurm/bad_peer.o $(CORE)
	$(LINK_TOOL) $(LIBS) $(VERBS_LIBS) $(LDLIBS)
$(BUILD)/slurm-tests/adapter.so: $(patsubst %.c,$(BUILD)/obj/%.o,tests/slurm/adapter.c \
		$(wildcard tests/doubles/verbs_*.c) util/memory.c util/text.c)
	$(LINK_TOOL) -shared
$(BUILD)/slurm-tests/odd_controller.so: $(BUILD)/obj/tests/slurm/odd_controller.o
	$(LINK_TOOL) -shared -ldl
