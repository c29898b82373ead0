# These tests change the node at a known point of a check.
$(SANITIZED)/tests/unit/loopback_test: LDLIBS += -Wl,--wrap=memcmp
$(SANITIZED)/tests/unit/quick_test: LDLIBS += -Wl,--wrap=collect_facts -Wl,--wrap=config_read
$(SANITIZED)/tests/unit/last_good_test: LDLIBS += -Wl,--wrap=state_of_records
$(SANITIZED)/tests/unit/last_good_test: | $(DOUBLES)/ucx-pass/libucp.so.0 $(DOUBLES)/ucx-corrupt/libucp.so.0
$(SANITIZED)/tests/unit/proof_test: LDLIBS += -Wl,--wrap=state_of_records
$(SANITIZED)/tests/unit/proof_test: | $(DOUBLES)/ucx-pass/libucp.so.0 $(DOUBLES)/ucx-tcp-only/libucp.so.0
