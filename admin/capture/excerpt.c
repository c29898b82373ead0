#include "admin/capture/excerpt.h"

#include <stdlib.h>
#include <string.h>

#include "util/array.h"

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

/* Only whether these are set matters, and their values can be networks. */
static void write_openib_keys(const char *text, size_t size, FILE *out)
{
	(void)size;
	for (; *text; text += strcspn(text, "\n")) {
		text += strspn(text, " \t\r\n");
		if (text_starts(text, "btl_openib_if_exclude") || text_starts(text, "btl_openib_ipaddr_"))
			fprintf(out, "%.*s =\n", (int)strspn(text, "abcdefghijklmnopqrstuvwxyz_"), text);
	}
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

const struct excerpt *excerpt_for(const char *file)
{
	static const struct excerpt table[] = {
		{"vpd", 4096, write_switch_mark},
		{"node_desc", 4096, write_description},
		{"ofed_info", 16383, write_ofed_versions},
		{"openmpi-mca-params.conf", 32767, write_openib_keys},
		{"dat.conf", MOST_DAT_CONF_BYTES + 1, write_dat_conf},
	};

	for (size_t i = 0; i < COUNT_OF(table); i++)
		if (text_equal(table[i].file, file))
			return &table[i];
	return NULL;
}
