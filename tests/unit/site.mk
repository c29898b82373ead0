$(SANITIZED)/tests/unit/site_checks_test $(SANITIZED)/tests/unit/copy_test: LDLIBS += -Wl,--wrap=state_of_records
$(SANITIZED)/tests/unit/notify_test: $(SANITIZED)/admin/watch/notify.o
