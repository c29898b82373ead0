$(SANITIZED)/tests/unit/cables_test: LDLIBS += $(patsubst %,-Wl$(COMMA)--wrap=%,state_of_records mad_ask_neighbour lldp_ask \
	ethtool_module_serial this_end_read copy_await_restore geteuid trust_is_needed)

.PHONY: check-cli-cables
check check-cli: check-cli-cables
check-cli-cables: all
	@tests/cli/cables $(BUILD)/fabric-check
