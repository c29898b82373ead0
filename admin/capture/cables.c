#include "admin/capture/cables.h"

#include <arpa/inet.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "record/cables.h"
#include "util/child.h"
#include "util/file.h"

struct reading {
	const char *node;
	struct known_cables known;
};

static void read_in_child(void *context, int out)
{
	struct reading *reading = context;

	if (cables_read_file(reading->node, NULL, &reading->known))
		file_write_all(out, &reading->known, sizeof(reading->known));
}

void tree_add_cables(struct tree *tree, const char *node, int64_t allowed_ms)
{
	struct reading *reading = memory_new(1, sizeof(*reading));

	reading->node = node;
	if (child_ask(read_in_child, reading, allowed_ms, &reading->known, sizeof(reading->known))) {
		char *text = cables_to_text(&reading->known);

		tree->entries = memory_grow(tree->entries, tree->count, sizeof(*tree->entries));
		tree->entries[tree->count++] = (struct tree_entry){
			CABLES_CAPTURE_FILE, arena_text(&tree->arena, text), strlen(text), .mode = S_IFREG | 0644};
		free(text);
	}
	free(reading);
}

static void replace_by_number(struct numbering *numbering, const char *prefix, char *text, size_t size)
{
	if (text[0])
		text_format(text, size, "%s%zu", prefix, numbering_of(numbering, text, strlen(text)));
}

enum address_kind { AS_HEX, AS_GID, AS_IPV4 };

/* One that can't be read as its kind becomes empty. */
static void replace_address(struct addresses *all, enum address_kind kind, char *text, size_t size)
{
	char written[128] = "";
	const char *prefix = kind == AS_HEX && text_starts(text, "0x") ? "0x" : "";
	FILE *out = memory_check(fmemopen(written, sizeof(written) - 1, "w"));
	uint8_t gid[16];

	if (kind == AS_HEX)
		addresses_write_hex(all, text + strlen(prefix), out);
	else if (kind == AS_GID)
		addresses_write_gid(all, text, NULL, out);
	else
		addresses_write_ipv4(all, text, out);
	fclose(out);
	text_format(text, size, "%s%s", written[0] ? prefix : "", text_trim(written));
	if (kind == AS_GID && inet_pton(AF_INET6, text, gid) == 1)
		inet_ntop(AF_INET6, gid, text, (socklen_t)size);
}

static void replace_port(struct numbering *words, char *port, size_t size)
{
	char *colon = strrchr(port, ':'), device[NAME_MAX + 1];
	long number = colon ? strtol(colon + 1, NULL, 10) : 0;

	if (colon)
		*colon = '\0';
	stand_in_name(words, port, device, sizeof(device));
	text_format(port, size, "%s:%ld", device, number);
}

#define WITH_SIZE(array) array, sizeof(array)

void cables_write_anonymized(const struct stand_ins *stand_ins, const char *text, FILE *out)
{
	struct known_cables *known = memory_new(1, sizeof(*known));
	struct numbering names = {0}, ids = {0}, ports = {0}, serials = {0};

	cables_from_text(text, known);
	for (struct known_cable *at = known->items; at < known->items + known->count; at++) {
		struct cable *cable = &at->cable;

		replace_port(stand_ins->words, WITH_SIZE(at->port));
		replace_by_number(stand_ins->interfaces, "net", WITH_SIZE(cable->interface));
		replace_address(stand_ins->addresses, AS_HEX, WITH_SIZE(cable->hardware_address));
		replace_address(stand_ins->addresses, AS_GID, WITH_SIZE(cable->gid));
		replace_address(stand_ins->addresses, strchr(cable->ip, ':') ? AS_GID : AS_IPV4,
				WITH_SIZE(cable->ip));
		replace_by_number(&names, "switch", WITH_SIZE(cable->switch_name));
		replace_by_number(&ids, "id", WITH_SIZE(cable->switch_id));
		/* LLDP may give a port's description, which often names the node. */
		replace_by_number(&ports, "port", WITH_SIZE(cable->switch_port));
		replace_by_number(&serials, "serial", WITH_SIZE(cable->serial));
	}

	char *anonymized = cables_to_text(known);

	fputs(anonymized, out);
	free(anonymized);
	numbering_free(&names);
	numbering_free(&ids);
	numbering_free(&ports);
	numbering_free(&serials);
	free(known);
}
