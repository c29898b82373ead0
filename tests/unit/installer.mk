$(SANITIZED)/tests/unit/installer_test: | $(DOUBLES)/ucx-pass/libucp.so.0 $(DOUBLES)/libfabric/libfabric.so.1 $(DOUBLES)/libdat2.so.2
