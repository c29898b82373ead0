# The table that ends docs/reference/findings.md, and so the man page's, comes from policy/codes.h. The text above it is kept.

$(BUILD)/findings-table: $(patsubst %,$(BUILD)/obj/%.o,contrib/man/findings_table policy/finding util/memory util/text)
	$(call step,link    $@)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

$(BUILD)/findings.md: docs/reference/findings.md $(BUILD)/findings-table
	$(call step,write   $@)sed '/^|---/q' $< >$@ && $(BUILD)/findings-table >>$@

.PHONY: update-docs check-docs
update-docs: $(BUILD)/findings.md
	$(call step,write   docs/reference/findings.md)cp $< docs/reference/findings.md

check: check-docs
check-docs: $(BUILD)/findings.md
	$(call step,check docs/reference/findings.md)diff -u docs/reference/findings.md $< || \
		{ echo 'FAIL docs/reference/findings.md is stale: change policy/codes.h, then run make update-docs'; exit 1; }
