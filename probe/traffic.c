#include "probe/traffic.h"

#include <limits.h>
#include <net/if_arp.h>
#include <string.h>
#include <unistd.h>

#include "probe/counters.h"
#include "util/array.h"
#include "util/hash.h"

/* A host with more hands them to guests or containers, and their traffic says nothing of a job. */
enum { MOST_INTERFACES = 64 };

/* The first that a port has. Soft-RoCE counts only packets, which are taken as full. */
static const struct {
	const char *name;
	int unit_bytes;
} sent_counters[] = {{"port_xmit_data", 4}, {"tx_bytes", 1}, {"sent_pkts", 4096}};

static struct counter_reading read_statistic(struct sysfs *sysfs, const char *interface, const char *name)
{
	int64_t value = sysfs_number(sysfs, 10, NETDEV_PATH "/statistics/%s", interface, name);

	return (struct counter_reading){value == NOT_KNOWN ? READING_ABSENT : READING_GOOD,
					hash_add(HASH_START, interface, strlen(interface)), value};
}

static struct counter_reading read_sent(struct sysfs *sysfs, const struct port_facts *port)
{
	struct counter_reading reading = {.state = READING_ABSENT};

	for (size_t i = 0; i < COUNT_OF(sent_counters) && reading.state == READING_ABSENT; i++) {
		reading = counters_read_named(sysfs, port, sent_counters[i].name);
		if (__builtin_mul_overflow(reading.value, sent_counters[i].unit_bytes, &reading.value))
			reading.state = READING_FAILED;
	}
	return reading;
}

void traffic_read_port(struct sysfs *sysfs, const struct port_facts *port, struct port_sample *sample)
{
	sample->sent = read_sent(sysfs, port);
	/* A restricted function refuses each read with a line in the kernel's log. */
	for (size_t i = 0; i < LINK_ERROR_COUNTERS && sample->sent.state != READING_FAILED; i++) {
		const struct link_error_counter *counter = &link_error_counters[i];

		if (!counter->is_of_interface)
			sample->errors[i] = counters_read_named(sysfs, port, counter->name);
		else if (port->link_layer == LINK_LAYER_ETHERNET && port->link.netdev[0])
			sample->errors[i] = read_statistic(sysfs, port->link.netdev, counter->name);
		else
			sample->errors[i].state = READING_ABSENT;
	}
}

/* The loopback carries nothing between nodes, and a bond or a VLAN counts again what its members did. */
static bool is_virtual(const struct sysfs *sysfs, const char *interface)
{
	char path[PATH_MAX], target[PATH_MAX] = "";

	TEXT_FORMAT(path, NETDEV_PATH, interface);
	return text_equal(interface, "lo") ||
	       (readlinkat(sysfs->root, path, target, sizeof(target) - 1) > 0 && strstr(target, "/virtual/"));
}

/* A sum over other interfaces has another source, and so no growth. */
static void add_reading(struct counter_reading *sum, struct counter_reading one)
{
	if (one.state != READING_GOOD)
		return;
	sum->source = hash_term(sum->source, one.source);
	if (__builtin_add_overflow(sum->value, one.value, &sum->value))
		sum->state = READING_FAILED;
}

void traffic_read_interfaces(struct sysfs *sysfs, struct traffic_sample *sample)
{
	struct listing interfaces = sysfs_list(sysfs, "sys/class/net");
	size_t count = 0;

	sample->ip_sent = sample->ip_received = sample->ipoib_sent =
		(struct counter_reading){.state = READING_GOOD};
	for (size_t i = 0; i < interfaces.count; i++) {
		const char *name = listing_name(&interfaces, i);

		if (is_virtual(sysfs, name))
			continue;
		if (++count > MOST_INTERFACES) {
			sample->ip_sent.state = READING_FAILED;
			break;
		}

		struct counter_reading sent = read_statistic(sysfs, name, "tx_bytes");

		add_reading(&sample->ip_sent, sent);
		add_reading(&sample->ip_received, read_statistic(sysfs, name, "rx_bytes"));
		if (sysfs_number(sysfs, 10, NETDEV_PATH "/type", name) == ARPHRD_INFINIBAND)
			add_reading(&sample->ipoib_sent, sent);
	}
	listing_free(&interfaces);
}
