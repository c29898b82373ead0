/*
 * The fields of a record. Writing, reading and packing all follow the tables here, so a new field is one row, and
 * can't reach a file without coming through a report's sort too.
 */
#include <json-c/json.h>
#include <string.h>
#include <sys/param.h>

#include "record/journal.h"

/* From 2001 to 2286: anything else is damage, and would stretch a report's time axis. */
#define EARLIEST_TIME INT64_C(1000000000)
#define LATEST_TIME INT64_C(9999999999)

const char *const event_names[] = {"prolog", "epilog", "health", "resume", "pairs", NULL};

struct field {
	const char *key; /* NULL ends a table */
	enum {
		TEXT,
		FLAG,
		INT64,
		TIME_IF_ANY,
		JOB_ID,
		INT_IF_KNOWN,
		INT_IF_ANY,
		EVENT,
		VERDICT,
		LIST,
		COUNTERS
	} type;
	size_t offset, size; /* of a list, the size of an item */
	const struct field *item;
	size_t count_offset, most_written;
};

#define FIELD(owner, key, type, member)                                                                            \
	{                                                                                                          \
		key, type, offsetof(struct owner, member), sizeof((struct owner){0}.member), NULL, 0, 0            \
	}
#define ITEMS(owner, key, type, name, most)                                                                        \
	{                                                                                                          \
		key, type, offsetof(struct owner, name##s), sizeof(struct record_##name), name##_fields,           \
			offsetof(struct owner, name##_count), most                                                 \
	}

static const struct field growth_fields[] = {
	FIELD(record_growth, "counter", TEXT, counter),
	FIELD(record_growth, "growth", INT64, growth),
	{0},
};

static const struct field port_fields[] = {
	FIELD(record_port, "port", TEXT, port),
	FIELD(record_port, "state", TEXT, state),
	FIELD(record_port, "board_id", TEXT, board_id),
	FIELD(record_port, "firmware", TEXT, firmware),
	FIELD(record_port, "kbps", INT_IF_KNOWN, kbps),
	ITEMS(record_port, "growth", COUNTERS, growth, 8),
	FIELD(record_port, "drops_known", FLAG, drops_known),
	FIELD(record_port, "errors_known", FLAG, errors_known),
	FIELD(record_port, "interface", TEXT, cable.interface),
	FIELD(record_port, "pci", TEXT, cable.pci),
	FIELD(record_port, "slot", TEXT, cable.slot),
	FIELD(record_port, "hardware_address", TEXT, cable.hardware_address),
	FIELD(record_port, "lid", INT_IF_ANY, cable.lid),
	FIELD(record_port, "gid", TEXT, cable.gid),
	FIELD(record_port, "ip", TEXT, cable.ip),
	FIELD(record_port, "switch", TEXT, cable.switch_name),
	FIELD(record_port, "switch_id", TEXT, cable.switch_id),
	FIELD(record_port, "switch_port", TEXT, cable.switch_port),
	FIELD(record_port, "serial", TEXT, cable.serial),
	FIELD(record_port, "learnt", TIME_IF_ANY, cable.learnt),
	{0},
};

static const struct field finding_fields[] = {
	FIELD(record_finding, "code", TEXT, code),	  FIELD(record_finding, "severity", TEXT, severity),
	FIELD(record_finding, "port", TEXT, port),	  FIELD(record_finding, "message", TEXT, message),
	FIELD(record_finding, "shared", FLAG, is_shared), {0},
};

static const struct field record_fields[] = {
	FIELD(record, "time", INT64, time),
	FIELD(record, "node", TEXT, node),
	FIELD(record, "event", EVENT, event),
	FIELD(record, "verdict", VERDICT, verdict),
	FIELD(record, "job", JOB_ID, job),
	FIELD(record, "hidden_job", JOB_ID, hidden_job),
	FIELD(record, "partition", TEXT, partition),
	FIELD(record, "group", TEXT, group),
	FIELD(record, "level", TEXT, level),
	FIELD(record, "mode", TEXT, mode),
	FIELD(record, "policy", TEXT, policy),
	FIELD(record, "drained", FLAG, drained),
	FIELD(record, "resumed", FLAG, resumed),
	FIELD(record, "probation", FLAG, probation),
	FIELD(record, "job_stopped", FLAG, job_stopped),
	FIELD(record, "would_drain", FLAG, would_drain),
	FIELD(record, "would_stop_job", FLAG, would_stop_job),
	FIELD(record, "failures_cut", TIME_IF_ANY, failures_cut),
	FIELD(record, "passes_cut", TIME_IF_ANY, passes_cut),
	FIELD(record, "began", TIME_IF_ANY, began),
	FIELD(record, "proved", FLAG, proved),
	FIELD(record, "ofed", TEXT, ofed),
	FIELD(record, "rdma_core", TEXT, rdma_core),
	ITEMS(record, "findings", LIST, finding, 64),
	ITEMS(record, "ports", LIST, port, 64),
	{0},
};

// NOLINTBEGIN(misc-no-recursion,bugprone-macro-parentheses): as deep as the tables nest; a type

/* These use `base`, the struct, and `field`, its row. */
#define VALUE(type) (*(type *)((char *)base + field->offset))
#define COUNT (*(size_t *)((char *)base + field->count_offset))
#define TEXT_VALUE (VALUE(const char *) ? VALUE(const char *) : "")
#define ITEM(index) ((char *)VALUE(void *) + field->size * (index))

static json_object *write_text(const char *text)
{
	char clean[RECORD_TEXT_BYTES];

	TEXT_COPY(clean, text);
	return text[0] ? json_object_new_string(text_clean(clean)) : NULL;
}

static json_object *write_fields(const struct field *field, const void *base, json_object *object);

/* NULL for what is left out. */
static json_object *write_value(const struct field *field, const void *base)
{
	switch (field->type) {
	case TEXT:
		return write_text(TEXT_VALUE);
	case FLAG:
		return VALUE(bool) ? json_object_new_boolean(true) : NULL;
	case INT64:
		return json_object_new_int64(VALUE(int64_t));
	case TIME_IF_ANY:
		return VALUE(int64_t) ? json_object_new_int64(VALUE(int64_t)) : NULL;
	case JOB_ID:
		return VALUE(uint32_t) ? json_object_new_int64(VALUE(uint32_t)) : NULL;
	case INT_IF_KNOWN:
		return VALUE(int) != NOT_KNOWN ? json_object_new_int(VALUE(int)) : NULL;
	case INT_IF_ANY:
		return VALUE(int) ? json_object_new_int(VALUE(int)) : NULL;
	case EVENT:
		return VALUE(enum event) < EVENT_OTHER ? write_text(event_names[VALUE(enum event)]) : NULL;
	case VERDICT:
		return write_text(verdict_name(VALUE(enum verdict)));
	case LIST:
	case COUNTERS:
		break;
	}

	json_object *items = !COUNT		   ? NULL
			     : field->type == LIST ? json_object_new_array()
						   : json_object_new_object();

	for (size_t i = 0; i < MIN(COUNT, field->most_written); i++) {
		const struct record_growth *growth = (const void *)ITEM(i);

		if (field->type == LIST)
			json_object_array_add(items, write_fields(field->item, ITEM(i), json_object_new_object()));
		else
			json_object_object_add(items, growth->counter, json_object_new_int64(growth->growth));
	}
	return items;
}

static json_object *write_fields(const struct field *field, const void *base, json_object *object)
{
	for (json_object *value; field->key; field++)
		if ((value = write_value(field, base)))
			json_object_object_add(object, field->key, value);
	return object;
}

json_object *record_to_json(const struct record *record)
{
	json_object *root = json_object_new_object();

	json_object_object_add(root, "format", json_object_new_int(JOURNAL_FORMAT));
	return write_fields(record_fields, record, root);
}

/* In json-c's own copy, to spare a report of a million records as many more. */
static const char *clean_in_place(const char *stored)
{
	char *text = (char *)stored;

	text[strnlen(text, RECORD_TEXT_BYTES - 1)] = '\0';
	return text_clean(text);
}

static const char *read_text(json_object *value)
{
	return json_object_is_type(value, json_type_string) ? clean_in_place(json_object_get_string(value)) : "";
}

static int64_t read_number(json_object *value, int64_t most, int64_t otherwise)
{
	int64_t number = json_object_is_type(value, json_type_int) ? json_object_get_int64(value) : -1;

	return number < 0 || number > most ? otherwise : number;
}

/* `base` starts zeroed. A value of another type counts as absent. */
static void read_fields(const struct field *field, void *base, json_object *object, struct arena *arena)
{
	for (; field->key; field++) {
		json_object *value = json_object_object_get(object, field->key);

		switch (field->type) {
		case TEXT:
			VALUE(const char *) = read_text(value);
			break;
		case FLAG:
			VALUE(bool) =
				json_object_is_type(value, json_type_boolean) && json_object_get_boolean(value);
			break;
		case INT64:
			VALUE(int64_t) = read_number(value, INT64_MAX, NOT_KNOWN);
			break;
		case TIME_IF_ANY:
			VALUE(int64_t) = read_number(value, LATEST_TIME, 0);
			break;
		case JOB_ID:
			VALUE(uint32_t) = (uint32_t)read_number(value, UINT32_MAX, 0);
			break;
		case INT_IF_KNOWN:
			VALUE(int) = (int)read_number(value, INT32_MAX, NOT_KNOWN);
			break;
		case INT_IF_ANY:
			VALUE(int) = (int)read_number(value, INT32_MAX, 0);
			break;
		case EVENT:
			while (VALUE(enum event) < EVENT_OTHER &&
			       !text_equal(event_names[VALUE(enum event)], read_text(value)))
				VALUE(enum event)++;
			break;
		case VERDICT:
			while (VALUE(enum verdict) < VERDICT_UNKNOWN &&
			       !text_equal(verdict_name(VALUE(enum verdict)), read_text(value)))
				VALUE(enum verdict)++;
			break;
		case LIST:
			COUNT = json_object_is_type(value, json_type_array) ? json_object_array_length(value) : 0;
			VALUE(void *) = arena_new(arena, COUNT, field->size);
			for (size_t i = 0; i < COUNT; i++)
				read_fields(field->item, ITEM(i), json_object_array_get_idx(value, i), arena);
			break;
		case COUNTERS:
			if (!json_object_is_type(value, json_type_object))
				break;
			VALUE(void *) = arena_new(arena, (size_t)json_object_object_length(value), field->size);
			json_object_object_foreach(value, name, growth) VALUE(struct record_growth *)[COUNT++] =
				(struct record_growth){clean_in_place(name), json_object_get_int64(growth)};
		}
	}
}

bool record_from_json(json_object *root, struct arena *arena, struct record *record)
{
	*record = (struct record){0};
	read_fields(record_fields, record, root, arena);
	return read_number(json_object_object_get(root, "format"), INT32_MAX, 0) == JOURNAL_FORMAT &&
	       record->time >= EARLIEST_TIME && record->time <= LATEST_TIME && record->node[0] &&
	       read_text(json_object_object_get(root, "verdict"))[0];
}

/* Both return `used` with what they added. */
static size_t pack_bytes(char *out, size_t used, const void *bytes, size_t size)
{
	if (out)
		memcpy(out + used, bytes, size);
	return used + size;
}

static size_t pack_fields(const struct field *field, const void *base, char *out, size_t used)
{
	for (; field->key; field++) {
		if (field->type == TEXT) {
			used = pack_bytes(out, used, TEXT_VALUE, strlen(TEXT_VALUE) + 1);
		} else if (!field->item) {
			used = pack_bytes(out, used, &VALUE(char), field->size);
		} else {
			used = pack_bytes(out, used, &(uint32_t){(uint32_t)COUNT}, sizeof(uint32_t));
			for (size_t i = 0; i < COUNT; i++)
				used = pack_fields(field->item, ITEM(i), out, used);
		}
	}
	return used;
}

size_t record_pack(const struct record *record, char *out)
{
	return pack_fields(record_fields, record, out, 0);
}

static const char *unpack_fields(const struct field *field, void *base, const char *at, struct arena *arena)
{
	for (uint32_t count; field->key; field++) {
		if (field->type == TEXT) {
			VALUE(const char *) = at;
			at += strlen(at) + 1;
		} else if (!field->item) {
			memcpy(&VALUE(char), at, field->size);
			at += field->size;
		} else {
			memcpy(&count, at, sizeof(count));
			at += sizeof(count);
			VALUE(void *) = count ? arena_new(arena, count, field->size) : NULL;
			for (COUNT = 0; COUNT < count; COUNT++)
				at = unpack_fields(field->item, ITEM(COUNT), at, arena);
		}
	}
	return at;
}

void record_unpack(const char *bytes, struct arena *arena, struct record *record)
{
	unpack_fields(record_fields, record, bytes, arena);
}

struct record record_copy(const struct record *record, struct arena *arena)
{
	char *bytes = arena_new(arena, record_pack(record, NULL), 1);
	struct record copy;

	record_pack(record, bytes);
	record_unpack(bytes, arena, &copy);
	return copy;
}

// NOLINTEND(misc-no-recursion,bugprone-macro-parentheses)

struct record_cable record_cable_of(const struct cable *cable)
{
	return (struct record_cable){
		.interface = cable->interface,
		.pci = cable->pci,
		.slot = cable->slot,
		.hardware_address = cable->hardware_address,
		.gid = cable->gid,
		.ip = cable->ip,
		.switch_name = cable->switch_name,
		.switch_id = cable->switch_id,
		.switch_port = cable->switch_port,
		.serial = cable->serial,
		.lid = cable->lid,
		.learnt = cable->learnt,
	};
}

struct cable record_cable_ends(const struct record_cable *recorded)
{
	struct cable cable = {.lid = recorded->lid, .learnt = recorded->learnt};

	TEXT_COPY(cable.interface, recorded->interface);
	TEXT_COPY(cable.pci, recorded->pci);
	TEXT_COPY(cable.slot, recorded->slot);
	TEXT_COPY(cable.hardware_address, recorded->hardware_address);
	TEXT_COPY(cable.gid, recorded->gid);
	TEXT_COPY(cable.ip, recorded->ip);
	TEXT_COPY(cable.switch_name, recorded->switch_name);
	TEXT_COPY(cable.switch_id, recorded->switch_id);
	TEXT_COPY(cable.switch_port, recorded->switch_port);
	TEXT_COPY(cable.serial, recorded->serial);
	return cable;
}
