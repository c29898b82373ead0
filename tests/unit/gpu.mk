# What the probes look up at run time is in these tests' own programs.
$(SANITIZED)/tests/unit/efa_test: LDLIBS += -rdynamic -Wl,--wrap=dlopen,--wrap=state_of_records
$(SANITIZED)/tests/unit/gpudirect_test: LDLIBS += -rdynamic
# No interface in a namespace has DCB, so that test gives the kernel's answer itself.
$(SANITIZED)/tests/unit/roce_test: LDLIBS += -Wl,--wrap=netlink_ask
$(SANITIZED)/tests/unit/libfabric_stage_test: LDLIBS += -rdynamic -Wl,--wrap=dlopen
