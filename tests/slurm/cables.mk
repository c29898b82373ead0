slurm-test-tools: $(BUILD)/slurm-tests/in_fabric.so

$(BUILD)/slurm-tests/in_fabric.so: $(BUILD)/obj/tests/slurm/in_fabric.o
	$(LINK_TOOL) -shared -ldl
