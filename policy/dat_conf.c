#include "policy/dat_conf.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DIGITS "0123456789"

enum { NAME, API, THREADING, DEFAULT, LIBRARY, PROVIDER, ADAPTER, PLATFORM, FIELD_COUNT };
enum { LONGEST_NAME = 255, LEAST_ENTRY_BYTES = sizeof("threadsafe default") };

/* Blanks separate; # starts a comment only where a field would start; quotes group, with \ as the escape. */
static size_t split(const char *line, char *storage, char *fields[FIELD_COUNT])
{
	size_t count = 0;

	for (; *(line += strspn(line, " \t")) && *line != '#'; count++) {
		if (count == FIELD_COUNT)
			return count + 1;
		fields[count] = storage;
		if (*line == '"') {
			for (line++; *line != '"'; *storage++ = *line++)
				if (!*line || (*line == '\\' && !*++line))
					return FIELD_COUNT + 1;
			line++;
		} else {
			while (*line && *line != ' ' && *line != '\t' && (*storage++ = *line++) != '"')
				continue;
		}
		*storage++ = '\0';
	}
	return count;
}

static bool parse_version(const char *text, unsigned *major, unsigned *minor)
{
	const char *dot = text + strspn(text, DIGITS);

	if (*dot != '.' || dot == text || !dot[1] || dot[1 + strspn(dot + 1, DIGITS)])
		return false;
	*major = (unsigned)strtoul(text, NULL, 10);
	*minor = (unsigned)strtoul(dot + 1, NULL, 10);
	return true;
}

static bool is_keyword(const char *field, const char *keyword)
{
	return text_starts(field + (text_starts(field, "non") ? 3 : 0), keyword);
}

static bool is_well_formed(char *const fields[FIELD_COUNT], struct dat_entry *entry)
{
	const char *provider_dot = strchr(fields[PROVIDER], '.');
	unsigned ignored;

	return strlen(fields[NAME]) <= LONGEST_NAME && (fields[API][0] == 'u' || fields[API][0] == 'k') &&
	       parse_version(fields[API] + 1, &entry->major, &entry->minor) &&
	       is_keyword(fields[THREADING], "threadsafe") && is_keyword(fields[DEFAULT], "default") &&
	       provider_dot && provider_dot != fields[PROVIDER] &&
	       parse_version(provider_dot + 1, &ignored, &ignored);
}

static bool add_line(struct dat_conf *conf, const char *line)
{
	char *fields[FIELD_COUNT];

	if (strlen(line) < LEAST_ENTRY_BYTES)
		return split(line, (char[LEAST_ENTRY_BYTES + FIELD_COUNT]){0}, fields) == 0;

	size_t count = split(line, arena_new(&conf->arena, strlen(line) + FIELD_COUNT + 1, 1), fields);
	struct dat_entry entry = {.line = line};

	if (count != FIELD_COUNT || !is_well_formed(fields, &entry))
		return count == 0;
	if (fields[API][0] == 'k' || text_starts(fields[DEFAULT], "non"))
		return true;

	/* Without the space, the provider never registers. */
	char *space = strchr(fields[ADAPTER], ' ');

	if (!space)
		return false;
	*space = '\0';
	entry.name = fields[NAME];
	entry.library = fields[LIBRARY];
	entry.is_thread_safe = !text_starts(fields[THREADING], "non");
	entry.device = fields[ADAPTER];
	entry.port = (int)(strtoul(space + 1, NULL, 0) & UINT16_MAX);
	conf->entries[conf->count++] = entry;
	return true;
}

void dat_conf_parse(const char *text, struct dat_conf *conf)
{
	*conf = (struct dat_conf){.has_windows_form = text_starts(text, BYTE_ORDER_MARK)};

	char *rest = arena_text(&conf->arena, text + (conf->has_windows_form ? strlen(BYTE_ORDER_MARK) : 0));
	bool has_only_returns = !strchr(rest, '\n') && strchr(rest, '\r');

	conf->has_windows_form |= has_only_returns;
	conf->entries = arena_new(&conf->arena, strlen(text) / LEAST_ENTRY_BYTES, sizeof(*conf->entries));
	for (size_t number = 1; rest; number++) {
		char *line = strsep(&rest, has_only_returns ? "\r" : "\n");

		for (size_t length = strlen(line); length && line[length - 1] == '\r'; length--) {
			line[length - 1] = '\0';
			conf->has_windows_form = true;
		}
		if (!add_line(conf, line) && !conf->first_bad_line)
			conf->first_bad_line = number;
	}
}

bool dat_entry_uses_rdma_cm(const struct dat_entry *entry)
{
	return strstr(entry->library, "libdaplofa") || strstr(entry->library, "libdaplcma");
}

bool dat_entry_fits(const struct dat_entry *entry, const struct port_facts *port)
{
	const struct link_facts *link = &port->link;
	uint8_t ipv4[4];

	if (!dat_entry_uses_rdma_cm(entry))
		return text_equal(entry->device, port->device.name) && entry->port == port->number;
	if (port->link_layer == LINK_LAYER_INFINIBAND && link->ipoib != IPOIB_READY)
		return false;
	if (inet_pton(AF_INET, entry->device, ipv4) == 1)
		return link->ipv4_known && memcmp(link->ipv4, ipv4, sizeof(ipv4)) == 0;
	return link->netdev[0] && text_equal(entry->device, link->netdev);
}
