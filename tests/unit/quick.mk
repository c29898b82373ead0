# These tests change the node at a known point of a check.
$(SANITIZED)/tests/unit/loopback_test: LDLIBS += -Wl,--wrap=memcmp
$(SANITIZED)/tests/unit/quick_test: LDLIBS += -Wl,--wrap=collect_facts -Wl,--wrap=config_read
