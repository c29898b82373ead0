# What is installed, and where. The policy and the records are the site's: no rule here touches them.

DATADIR ?= $(PREFIX)/share/fabric-check
MANDIR ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
UNITDIR ?= $(PREFIX)/lib/systemd/system

STAGED = $(BUILD)/install
HOOKS = $(addprefix $(STAGED)/,prolog epilog health)
SLURM_LINES = $(STAGED)/plugstack.conf
UNITS = $(patsubst etc/systemd/%,$(STAGED)/%,$(wildcard etc/systemd/*))
MAN_PAGES = $(patsubst man/%.md,$(STAGED)/%,$(wildcard man/*.md))

# $(call each_folder,ACTION) calls ACTION with a mode, a folder and its files. The plugin comes after its program.
define each_folder
$(call $(1),755,$(BINDIR),$(BUILD)/fabric-check)
$(call $(1),644,$(PLUGINDIR),$(BUILD)/fabric_check.so $(BUILD)/fabric_check_prolog.so)
$(call $(1),755,$(HOOKDIR),$(HOOKS) $(STAGED)/may-remove $(STAGED)/unchecked)
$(call $(1),644,$(DATADIR),$(SLURM_LINES) contrib/prometheus/alerts.yaml)
$(call $(1),644,$(DATADIR)/policies,$(wildcard etc/*.yaml))
$(call $(1),755,$(DATADIR)/notify,$(wildcard contrib/notify/*))
$(call $(1),644,$(UNITDIR),$(UNITS))
$(call $(1),644,$(COMPLETIONDIR),contrib/completion/fabric-check)
$(call $(1),644,$(MANDIR)/man1,$(filter %.1,$(MAN_PAGES)))
$(call $(1),644,$(MANDIR)/man5,$(filter %.5,$(MAN_PAGES)))
$(call $(1),644,$(MANDIR)/man8,$(filter %.8,$(MAN_PAGES)))
$(call $(1),644,$(DOCDIR),LICENSE README.md)
$(call $(1),644,$(DOCDIR)/docs,$(wildcard docs/*.md))
$(call $(1),644,$(DOCDIR)/docs/reference,$(wildcard docs/reference/*.md))
endef
OWN_FOLDERS = $(HOOKDIR) $(DATADIR)/policies $(DATADIR)/notify $(DATADIR) $(DOCDIR)/docs/reference $(DOCDIR)/docs $(DOCDIR)

copy_files = install -D -m $(1) -t '$(DESTDIR)$(2)' $(3)
# A job may start at any moment, so code is renamed into place.
replace_files = for file in $(3); do new='$(DESTDIR)$(2)'/.fabric-check.new; \
	install -D -m $(1) $$file "$$new" && mv -fT "$$new" '$(DESTDIR)$(2)'/$${file\#\#*/} || exit; done
put_files = $(call $(if $(filter $(2),$(BINDIR) $(PLUGINDIR) $(HOOKDIR)),replace_files,copy_files),$(1),$(2),$(3))
remove_files = rm -f $(addprefix '$(DESTDIR)$(2)'/,$(notdir $(3)))

.PHONY: install uninstall
all: $(HOOKS) $(STAGED)/may-remove $(STAGED)/unchecked $(SLURM_LINES) $(UNITS) $(MAN_PAGES)

install: all
	$(call each_folder,put_files)

uninstall:
	guard='$(DESTDIR)$(HOOKDIR)/may-remove'; [ ! -e "$$guard" ] || "$$guard" '$(DESTDIR)'
	$(call each_folder,remove_files)
	for folder in $(OWN_FOLDERS); do \
		[ ! -d '$(DESTDIR)'$$folder ] || rmdir --ignore-fail-on-non-empty '$(DESTDIR)'$$folder || exit; \
	done

# The sources name the default installation, so that they can be read and used as they are.
RELOCATE = sed -e 's|/usr/local/bin/|$(BINDIR)/|g; s|/usr/local/lib/slurm/|$(PLUGINDIR)/|g' \
	-e 's|/usr/local/libexec/fabric-check|$(HOOKDIR)|g; s|/usr/local/share/fabric-check|$(DATADIR)|g' \
	-e 's|/usr/local/share/doc/fabric-check|$(DOCDIR)|g'
NAMED_FOLDERS = '$(BINDIR)' '$(PLUGINDIR)' '$(HOOKDIR)' '$(DATADIR)' '$(DOCDIR)'

# Slurm's files have no way to quote a path.
UNFIT_FOLDER := $(shell printf '%s\n' $(NAMED_FOLDERS) | LC_ALL=C grep -vx -m1 '/[[:alnum:]/._+@~-]*')
$(if $(UNFIT_FOLDER),$(error '$(UNFIT_FOLDER)' must be an absolute path of letters, digits and /._+@~-))

$(STAGED)/settings: FORCE
	@mkdir -p $(@D)
	@echo $(VERSION) $(NAMED_FOLDERS) | cmp -s - $@ || echo $(VERSION) $(NAMED_FOLDERS) >$@

$(HOOKS): etc/hook.in $(STAGED)/settings
	$(call step,write   $@)$(RELOCATE) -e 's|@COMMAND@|$(@F)|' $< >$@

$(STAGED)/may-remove: contrib/package/may-remove $(STAGED)/settings
	$(call step,write   $@)$(RELOCATE) $< >$@

$(SLURM_LINES) $(STAGED)/unchecked: $(STAGED)/%: etc/% $(STAGED)/settings
	$(call step,write   $@)$(RELOCATE) $< >$@

$(UNITS): $(STAGED)/%: etc/systemd/% $(STAGED)/settings
	$(call step,write   $@)$(RELOCATE) $< >$@

$(MAN_PAGES): $(STAGED)/%: man/%.md $(wildcard contrib/man/* docs/*.md docs/reference/*.md) $(BUILD)/fabric-check $(STAGED)/settings
	$(call step,write   $@)contrib/man/assemble $< $(BUILD)/fabric-check >$@.md && \
		$(RELOCATE) $@.md | awk -v page=$(@F) -v version=$(VERSION) -v date=$(call source_date,-I) \
		-f contrib/man/roff.awk >$@

# $(call source_date,OPTION): when the sources last changed, in that format of date(1).
source_date = "$$(date -u $(1) -d @$${SOURCE_DATE_EPOCH:-$$(stat -c %Y Makefile docs/* docs/reference/* man/* | sort -n | tail -n 1)})"

.DELETE_ON_ERROR:
include contrib/man/findings.mk contrib/package/packages.mk
