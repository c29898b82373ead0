#include "admin/capture/excerpt.h"

#include <linux/pci_regs.h>
#include <stdlib.h>
#include <string.h>

#include "probe/gpus.h"
#include "util/array.h"
#include "util/config_files.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { MOST_DAT_CONF_BYTES = 1024 * 1024 };

/* The rest has serial numbers. */
static void write_switch_mark(const char *text, size_t size, FILE *out)
{
	if (memmem(text, size, SWITCH_MARK, strlen(SWITCH_MARK)))
		fputs("SMDL=" SWITCH_MARK "\n", out);
}

/* Most drivers put the host's name here. Soft-iWARP is known by its own words. */
static void write_description(const char *text, size_t size, FILE *out)
{
	static const char software[] = "Software iWARP stack";

	if (memmem(text, size, software, strlen(software)))
		fprintf(out, "%s\n", software);
}

/* The rest of the script lists where its packages were built. */
static void write_ofed_versions(const char *text, size_t size, FILE *out)
{
	(void)size;
	for (const char *at = text; (at = strstr(at, "OFED")); at++) {
		const char *start = at - text >= 5 && text_starts(at - 5, "MLNX_") ? at - 5 : at;
		size_t name = strspn(at, "OFED_LINUX-internal"), version = strspn(at + name, "0123456789.-");

		if (version)
			fprintf(out, "%.*s\n", (int)(at + name + version - start), start);
	}
}

/* Values can be networks and names of interfaces. Of all but the transports, it only matters whether they name a
 * port. */
static void write_settings(const char *text, const char *prefix, FILE *out)
{
	char config[CONFIG_BYTES] = "", entry[2 * CONFIG_VALUE_BYTES];

	config_add(config, prefix, text);
	for (const char *rest = config; text_next_item(&rest, ';', entry, sizeof(entry));) {
		char *value = entry;
		const char *name = strsep(&value, "=");

		if (value && text_starts(name, prefix))
			fprintf(out, "%s=%s\n", name + strlen(prefix),
				text_equal(name, "UCX_TLS") ? value
				: strchr(value, ':')	    ? "set:1"
							    : "set");
	}
}

static void write_library_settings(const char *text, size_t size, FILE *out)
{
	(void)size;
	write_settings(text, "", out);
}

static void write_openmpi_settings(const char *text, size_t size, FILE *out)
{
	(void)size;
	write_settings(text, "OMPI_MCA_", out);
}

void excerpt_dat_conf(const char *text, dat_entry_writer *write, void *context, FILE *out)
{
	const char *line_end = strchr(text, '\n') ? "\n" : "\r";

	if (text_starts(text, BYTE_ORDER_MARK)) {
		fputs(BYTE_ORDER_MARK, out);
		text += strlen(BYTE_ORDER_MARK);
	}
	while (*text) {
		size_t length = strcspn(text, line_end);
		struct dat_conf conf;
		char *line = memory_new(length + sizeof(" \n"), 1);

		/* The blank keeps a byte order mark from being passed over, and the end a lone CR from ending a
		 * line. */
		text_format(line, length + sizeof(" \n"), " %.*s\n", (int)length, text);
		dat_conf_parse(line, &conf);
		if (conf.count)
			write(context, conf.entries, out);
		fprintf(out, "%s%s%s", conf.first_bad_line ? "malformed" : "", conf.has_windows_form ? "\r" : "",
			text[length] ? line_end : "");
		arena_free(&conf.arena);
		free(line);
		text += length + (text[length] != '\0');
	}
}

/* A comment starts only where a field would. */
static void write_without_comment(void *context, const struct dat_entry *entry, FILE *out)
{
	const char *start = entry->line + strspn(entry->line, " \t"), *end = start;

	(void)context;
	for (const char *at = start; *at && *at != '#'; at += strspn(at, " \t")) {
		if (*at == '"')
			for (at++; *at != '"'; at++)
				at += *at == '\\';
		else
			at += strcspn(at, " \t\"");
		end = at += *at == '"';
	}
	fwrite(start, 1, (size_t)(end - start), out);
}

static void write_dat_conf(const char *text, size_t size, FILE *out)
{
	(void)size;
	if (strlen(text) > MOST_DAT_CONF_BYTES)
		fprintf(out, "%*s", MOST_DAT_CONF_BYTES + 1, "");
	else
		excerpt_dat_conf(text, write_without_comment, NULL, out);
}

/* A bridge's configuration space may hold a serial number. What was withheld from us stays absent. */
static void write_acs(const char *text, size_t size, FILE *out)
{
	FILE *config = size ? memory_check(fmemopen((void *)text, size, "r")) : NULL;
	int control = config ? acs_control(config) : NOT_KNOWN;
	uint8_t excerpt[PCI_CFG_SPACE_SIZE + PCI_ACS_CTRL + 2] = {[PCI_CFG_SPACE_SIZE] = PCI_EXT_CAP_ID_ACS,
								  [PCI_CFG_SPACE_SIZE + PCI_ACS_CTRL] =
									  (uint8_t)control,
								  (uint8_t)((unsigned)control >> 8)};

	if (control != NOT_KNOWN)
		fwrite(excerpt, sizeof(excerpt), 1, out);
	if (config)
		fclose(config);
}

static void write_hypervisor_mark(const char *text, size_t size, FILE *out)
{
	(void)size;
	if (strstr(text, CPU_FEATURE_HYPERVISOR))
		fputs("feature:" CPU_FEATURE_HYPERVISOR "\n", out);
}

const struct excerpt *excerpt_for(const char *file)
{
	static const struct excerpt table[] = {
		{"vpd", 4096, write_switch_mark},
		{"node_desc", 4096, write_description},
		{"config", PCI_CFG_SPACE_EXP_SIZE, write_acs},
		{"modalias", 4096, write_hypervisor_mark},
		{"ofed_info", 16383, write_ofed_versions},
		{"openmpi-mca-params.conf", CONFIG_MOST_FILE_BYTES - 1, write_openmpi_settings},
		{"ucx.conf", CONFIG_MOST_FILE_BYTES - 1, write_library_settings},
		{"nccl.conf", CONFIG_MOST_FILE_BYTES - 1, write_library_settings},
		{"dat.conf", MOST_DAT_CONF_BYTES + 1, write_dat_conf},
	};

	for (size_t i = 0; i < COUNT_OF(table); i++)
		if (text_equal(table[i].file, file))
			return &table[i];
	return NULL;
}
