$(DOUBLES)/libfabric/libfabric.so.1: tests/doubles/libfabric/libfabric.c probe/libfabric.h
	$(BUILD_DOUBLE)

$(SANITIZED)/tests/unit/libfabric_stage_test: | $(DOUBLES)/libfabric/libfabric.so.1
