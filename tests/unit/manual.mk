$(SANITIZED)/tests/unit/cut_short_test: | $(BUILD)/fabric-check
