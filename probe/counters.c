#include "probe/counters.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "policy/adapter.h"
#include "probe/ethtool.h"
#include "util/array.h"
#include "util/hash.h"

enum folder { PORT_COUNTERS, PORT_HW_COUNTERS, DEVICE_HW_COUNTERS, FOLDER_COUNT };
enum { PATH_BYTES = 256 };

/* InfiniBand's own counters are narrow, and stop at their maximum instead of wrapping. */
static bool is_saturated(const char *name, int64_t value)
{
	static const struct {
		int64_t maximum;
		const char *names;
	} widths[] = {
		{15, "local_link_integrity_errors excessive_buffer_overrun_errors"},
		{UINT8_MAX,
		 "link_error_recovery link_downed port_xmit_constraint_errors port_rcv_constraint_errors"},
		{UINT16_MAX, "symbol_error port_rcv_errors port_rcv_remote_physical_errors "
			     "port_rcv_switch_relay_errors port_xmit_discards VL15_dropped"},
	};

	for (size_t i = 0; i < COUNT_OF(widths); i++)
		if (value == widths[i].maximum && text_list_holds(widths[i].names, ' ', name))
			return true;
	return value == UINT32_MAX;
}

static struct counter_reading read_file(struct sysfs *sysfs, uint64_t card, const char *folder, const char *name)
{
	struct counter_reading reading = {.state = READING_FAILED};
	char path[PATH_BYTES], text[32];

	TEXT_FORMAT(path, "%s/%s", folder, name);
	reading.source = hash_add(card, path, strlen(path));
	/* Old kernels print "N/A (no PMA)", and a card that fell off the bus reads as all ones. */
	if (!sysfs_raw_text(sysfs, text, sizeof(text), path))
		reading.state = errno == ENOENT ? READING_ABSENT : READING_FAILED;
	else if (text_to_number(text_trim(text), 10, INT64_MAX - 1, &reading.value))
		reading.state = READING_GOOD;
	return reading;
}

/* Drivers spell some names in mixed case, like VL15_dropped, and a policy need not. */
static void find_spelling(struct sysfs *sysfs, const char *folder, char *name)
{
	struct listing names = sysfs_list(sysfs, "%s", folder);

	for (size_t i = 0; i < names.count; i++)
		if (strcasecmp(listing_name(&names, i), name) == 0)
			memcpy(name, listing_name(&names, i), strlen(name));
	listing_free(&names);
}

static struct counter_reading read_from_any(struct sysfs *sysfs, uint64_t card,
					    char folders[FOLDER_COUNT][PATH_BYTES], char name[PATH_BYTES / 2],
					    bool finds_spelling)
{
	struct counter_reading reading = {.state = READING_ABSENT};

	for (enum folder at = PORT_COUNTERS; at < FOLDER_COUNT && reading.state == READING_ABSENT; at++) {
		if (finds_spelling)
			find_spelling(sysfs, folders[at], name);
		reading = read_file(sysfs, card, folders[at], name);
		if (at == PORT_COUNTERS && reading.state == READING_GOOD && is_saturated(name, reading.value))
			reading.state = READING_SATURATED;
	}
	return reading;
}

static struct counter_reading read_named(struct sysfs *sysfs, uint64_t card, const struct port_facts *port,
					 const char *typed, bool may_be_misspelled)
{
	char folders[FOLDER_COUNT][PATH_BYTES], name[PATH_BYTES / 2];

	TEXT_FORMAT(folders[PORT_COUNTERS], PORT_PATH "/counters", port->device.name, port->number);
	TEXT_FORMAT(folders[PORT_HW_COUNTERS], PORT_PATH "/hw_counters", port->device.name, port->number);
	TEXT_FORMAT(folders[DEVICE_HW_COUNTERS], DEVICE_PATH "/hw_counters", port->device.name);
	TEXT_COPY(name, typed);

	struct counter_reading reading = read_from_any(sysfs, card, folders, name, false);

	if (reading.state == READING_ABSENT && may_be_misspelled)
		reading = read_from_any(sysfs, card, folders, name, true);
	return reading;
}

/* Few Ethernet drivers count link_downed, but every interface counts its carrier going down and coming back. */
static struct counter_reading read_carrier_losses(struct sysfs *sysfs, uint64_t card, struct port_facts *port)
{
	char folder[PATH_BYTES];

	if (port->link_layer != LINK_LAYER_ETHERNET || !port->link.netdev[0])
		return (struct counter_reading){.state = READING_ABSENT};
	TEXT_FORMAT(folder, NETDEV_PATH, port->link.netdev);

	struct counter_reading reading = read_file(sysfs, card, folder, "carrier_changes");

	reading.value /= 2;
	port->link.drops_count_settings =
		reading.state == READING_GOOD && adapter_of(&port->device)->physical_drops;
	return reading;
}

/* A driver's own count comes first: an interface that is set down may keep its carrier. */
static struct counter_reading read_drops(struct sysfs *sysfs, uint64_t card, struct port_facts *port)
{
	struct counter_reading reading = {.state = READING_ABSENT};
	char folder[PATH_BYTES];

	TEXT_FORMAT(folder, PORT_PATH "/hw_counters", port->device.name, port->number);
	if (port->link_layer == LINK_LAYER_ETHERNET)
		reading = read_file(sysfs, card, folder, FLAP_COUNTER);
	if (reading.state == READING_ABSENT)
		reading = read_carrier_losses(sysfs, card, port);
	return reading.state == READING_ABSENT ? read_named(sysfs, card, port, FLAP_COUNTER, false) : reading;
}

static uint64_t card_of(const struct port_facts *port)
{
	return hash_term(hash_add(HASH_START, port->device.guid, strlen(port->device.guid)),
			 port->device.incarnation);
}

struct counter_reading counters_read_named(struct sysfs *sysfs, const struct port_facts *port, const char *name)
{
	return read_named(sysfs, card_of(port), port, name, false);
}

void counters_read(struct sysfs *sysfs, const struct counter_watch *watch, struct port_facts *port)
{
	/* A management function refuses each read with a line in the kernel's log. */
	if (port->device.kind == DEVICE_MANAGEMENT)
		return;

	uint64_t card = card_of(port);

	for (size_t i = 0; i < watch->count; i++)
		if (watch->items[i].name)
			port->counters[i].reading =
				i == FLAP_INDEX ? read_drops(sysfs, card, port)
						: read_named(sysfs, card, port, watch->items[i].name, true);
}

struct counter_reading counters_read_physical_drops(const struct port_facts *port)
{
	const char *name = adapter_of(&port->device)->physical_drops;
	int64_t value = ethtool_statistic(port->link.netdev, name);

	return (struct counter_reading){value == NOT_KNOWN ? READING_ABSENT : READING_GOOD,
					hash_add(port->counters[FLAP_INDEX].reading.source, name, strlen(name)),
					value};
}
