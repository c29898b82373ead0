# Two reference pages, and so the man page, take their tables from the code: findings.md from policy/codes.h, and
# commands.md from --help. The text around the tables is kept.

GENERATED_PAGES = $(BUILD)/findings.md $(BUILD)/commands.md

$(BUILD)/findings-table: $(patsubst %,$(BUILD)/obj/%.o,contrib/man/findings_table policy/finding util/memory util/text)
	$(call step,link    $@)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

$(BUILD)/findings.md: docs/reference/findings.md $(BUILD)/findings-table
	$(call step,write   $@)sed '/^| Code |/{n;q;}' $< >$@ && $(BUILD)/findings-table >>$@

$(BUILD)/commands.md: docs/reference/commands.md $(BUILD)/fabric-check $(wildcard contrib/man/*-command*)
	$(call step,write   $@)contrib/man/refresh-commands $< $(BUILD)/fabric-check >$@.new && mv $@.new $@

.PHONY: update-docs check-docs check-links
update-docs: $(GENERATED_PAGES)
	$(call step,write   the tables in docs/reference)cp $^ docs/reference

check: check-docs check-links
check-docs: $(GENERATED_PAGES)
	$(call step,check the tables in docs/reference)for page in $(^F); do diff -u docs/reference/$$page $(BUILD)/$$page || \
		{ echo "FAIL docs/reference/$$page is stale: change the code, then run make update-docs"; exit 1; }; done

check-links:
	$(call step,check the links and example policies)contrib/check-docs $(wildcard *.md docs/*.md docs/*/*.md etc/*.yaml)
