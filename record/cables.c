#include "record/cables.h"

#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "record/probe_cache.h"
#include "util/array.h"
#include "util/file.h"
#include "util/memory.h"

enum { CABLES_FORMAT = 1, MOST_BYTES = 1 << 20, LAST_LID = 0xffff };

#define LATEST_TIME INT64_C(9999999999)

static const struct probe_cache copy = {CABLES_SUBJECT, "known", CABLES_FORMAT + (sizeof(struct known_cable) << 8)};

#define TEXT_FIELD(key, member)                                                                                    \
	{                                                                                                          \
		key, offsetof(struct known_cable, member), sizeof(((struct known_cable *)0)->member)               \
	}

/* The keys are those of a record's port. */
static const struct {
	const char *key;
	size_t offset, size;
} texts[] = {
	TEXT_FIELD("port", port),
	TEXT_FIELD("interface", cable.interface),
	TEXT_FIELD("pci", cable.pci),
	TEXT_FIELD("slot", cable.slot),
	TEXT_FIELD("hardware_address", cable.hardware_address),
	TEXT_FIELD("gid", cable.gid),
	TEXT_FIELD("ip", cable.ip),
	TEXT_FIELD("switch", cable.switch_name),
	TEXT_FIELD("switch_id", cable.switch_id),
	TEXT_FIELD("switch_port", cable.switch_port),
	TEXT_FIELD("serial", cable.serial),
};

void cables_load_copy(const struct state *state, struct known_cables *known)
{
	int64_t stored_ms;
	struct known_cable *items = probe_cache_load_list(state, &copy, sizeof(*items), &known->count, &stored_ms);

	known->count = MIN(known->count, COUNT_OF(known->items));
	for (size_t i = 0; i < known->count; i++)
		known->items[i] = items[i];
	free(items);
}

void cables_store_copy(const struct state *state, const struct known_cables *known)
{
	probe_cache_store(state, &copy, known->items, known->count * sizeof(*known->items));
}

static json_object *port_to_json(const struct known_cable *known)
{
	json_object *port = json_object_new_object();

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		if (((const char *)known)[texts[i].offset])
			json_object_object_add(port, texts[i].key,
					       json_object_new_string((const char *)known + texts[i].offset));
	if (known->cable.lid)
		json_object_object_add(port, "lid", json_object_new_int(known->cable.lid));
	if (known->source != CABLE_UNLEARNT) {
		json_object_object_add(port, "source", json_object_new_string(cable_source_names[known->source]));
		json_object_object_add(port, "learnt", json_object_new_int64(known->cable.learnt));
	}
	return port;
}

char *cables_to_text(const struct known_cables *known)
{
	json_object *root = json_object_new_object(), *ports = json_object_new_array();
	char *text;

	json_object_object_add(root, "format", json_object_new_int(CABLES_FORMAT));
	json_object_object_add(root, "ports", ports);
	for (size_t i = 0; i < known->count; i++)
		json_object_array_add(ports, port_to_json(&known->items[i]));
	if (asprintf(&text, "%s\n", json_object_to_json_string_ext(root, JSON_C_TO_STRING_NOSLASHESCAPE)) < 0)
		text = NULL;
	json_object_put(root);
	return memory_check(text);
}

static const char *text_at(json_object *object, const char *key)
{
	json_object *value = json_object_object_get(object, key);

	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

static int64_t number_at(json_object *object, const char *key, int64_t most)
{
	json_object *value = json_object_object_get(object, key);
	int64_t number = json_object_is_type(value, json_type_int) ? json_object_get_int64(value) : 0;

	return number < 0 || number > most ? 0 : number;
}

static struct known_cable port_from_json(json_object *port)
{
	struct known_cable known = {.cable.lid = (int)number_at(port, "lid", LAST_LID)};

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		text_copy((char *)&known + texts[i].offset, texts[i].size, text_at(port, texts[i].key));
		text_clean((char *)&known + texts[i].offset);
	}
	for (enum cable_source source = 0; cable_source_names[source]; source++)
		if (text_equal(cable_source_names[source], text_at(port, "source")))
			known.source = source;
	if (known.source != CABLE_UNLEARNT)
		known.cable.learnt = number_at(port, "learnt", LATEST_TIME);
	return known;
}

bool cables_from_text(const char *text, struct known_cables *known)
{
	json_object *root = json_tokener_parse(text), *ports = json_object_object_get(root, "ports");
	bool is_ours = number_at(root, "format", INT32_MAX) == CABLES_FORMAT &&
		       json_object_is_type(ports, json_type_array);

	known->count = 0;
	for (size_t i = 0; is_ours && i < json_object_array_length(ports) && known->count < MOST_CABLES; i++) {
		known->items[known->count] = port_from_json(json_object_array_get_idx(ports, i));
		known->count += known->items[known->count].port[0] != '\0';
	}
	json_object_put(root);
	return is_ours;
}

static char *read_text(const char *node, const char *sysroot)
{
	struct state records = state_of_records(node);
	char path[PATH_MAX];
	struct error ignored;
	size_t size;

	if (sysroot)
		TEXT_FORMAT(path, "%s/" CABLES_CAPTURE_FILE, sysroot);
	else
		state_path(&records, CABLES_SUBJECT, CABLES_KIND, path);
	return sysroot || state_may_read(records.folder, &ignored)
		       ? file_read_whole(path, MOST_BYTES, &size, &ignored)
		       : NULL;
}

bool cables_read_file(const char *node, const char *sysroot, struct known_cables *known)
{
	char *text = read_text(node, sysroot);
	bool is_read = cables_from_text(text ? text : "", known);

	free(text);
	return is_read;
}

bool cables_write_file(const char *node, const struct known_cables *known, struct error *error)
{
	struct state records = state_of_records(node);
	char *before = read_text(node, NULL), *text = cables_to_text(known), path[PATH_MAX];

	state_path(&records, CABLES_SUBJECT, CABLES_KIND, path);

	bool is_kept = (before ? text_equal(before, text) : known->count == 0) ||
		       (state_prepare(&records, error) && file_replace(path, text, strlen(text), 0644, error));

	free(before);
	free(text);
	return is_kept;
}
