# What is installed, and where.

.PHONY: install
install: all
	install -D -m 755 $(BUILD)/fabric-check '$(DESTDIR)$(BINDIR)/fabric-check'
	install -D -m 644 $(BUILD)/fabric_check.so '$(DESTDIR)$(PLUGINDIR)/fabric_check.so'
	for hook in prolog epilog health; do \
		sed "s|@BINDIR@|$(BINDIR)|; s|@COMMAND@|$$hook|" etc/hook.in >$(BUILD)/$$hook && \
		install -D -m 755 $(BUILD)/$$hook '$(DESTDIR)$(HOOKDIR)'/$$hook || exit; \
	done
	install -D -m 644 -t '$(DESTDIR)$(DOCDIR)' LICENSE $(wildcard README.md docs/*.md)
	install -D -m 644 -t '$(DESTDIR)$(DOCDIR)/examples' $(wildcard etc/*.yaml etc/*.conf) \
		contrib/prometheus/alerts.yaml
