# The test of the counts sees every call that looks into sysfs.
$(SANITIZED)/tests/unit/counts_test: LDLIBS += $(patsubst %,-Wl$(COMMA)--wrap=%,file_read_start readlinkat fstatat scandirat)
COMMA = ,
