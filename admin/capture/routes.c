#include "admin/capture/routes.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <net/route.h>
#include <stdlib.h>
#include <string.h>

#include "policy/address.h"

enum { MOST_STACKED = 3, MOST_GIDS = 256, GUID_DIGITS = 16, IPV4_AT = 12 };

struct route {
	struct subnet to;
	unsigned metric, flags;
	char interface[32];
};

FILE *proc_open(struct sysfs *sysfs, const char *path)
{
	int fd = openat(sysfs->root, path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? NULL : memory_check(fdopen(fd, "r"));
}

// NOLINTBEGIN(cert-err34-c): the kernel wrote these numbers, at these widths

/* "ib0 0000140A 00000000 0001 0 0 150 0000FFFF ...": an address is printed as the number that its bytes make. */
static bool parse_ipv4_route(const char *line, struct route *route)
{
	uint32_t address, mask;

	if (sscanf(line, "%31s %8x %*x %4x %*d %*u %10u %8x", route->interface, &address, &route->flags,
		   &route->metric, &mask) != 5)
		return false;
	route->to = (struct subnet){.address = {[IPV4_AT - 2] = 0xff, 0xff},
				    .prefix_bits = 8 * IPV4_AT + __builtin_popcount(mask)};
	memcpy(route->to.address + IPV4_AT, &address, sizeof(address));
	return true;
}

/* The address, its length, the same of the source, the gateway, the metric, two counts, the flags, the interface.
 */
static bool parse_ipv6_route(const char *line, struct route *route)
{
	unsigned bits;

	for (size_t i = 0; i < sizeof(route->to.address); i++, line += 2)
		if (strspn(line, "0123456789abcdef") < 2 || sscanf(line, "%2hhx", &route->to.address[i]) != 1)
			return false;
	if (sscanf(line, "%2x %*s %*s %*s %8x %*s %*s %8x %31s", &bits, &route->metric, &route->flags,
		   route->interface) != 4)
		return false;
	route->to.prefix_bits = (int)bits;
	return bits <= 8 * sizeof(route->to.address);
}

// NOLINTEND(cert-err34-c)

static void read_table(struct sysfs *sysfs, const char *path, bool (*parse)(const char *, struct route *),
		       struct routes *routes)
{
	FILE *table = proc_open(sysfs, path);
	struct route route = {0};
	char line[256];

	if (!table)
		return;
	while (fgets(line, sizeof(line), table)) {
		if (!parse(line, &route))
			continue;
		routes->items = memory_grow(routes->items, routes->count, sizeof(*routes->items));
		routes->items[routes->count++] = route;
	}
	fclose(table);
}

struct routes routes_read(struct sysfs *sysfs)
{
	struct routes routes = {0};

	read_table(sysfs, ROUTES_FILE, parse_ipv4_route, &routes);
	read_table(sysfs, "proc/net/ipv6_route", parse_ipv6_route, &routes);
	return routes;
}

void routes_write_excerpt(struct sysfs *sysfs, FILE *out)
{
	struct routes routes = {0};

	read_table(sysfs, ROUTES_FILE, parse_ipv4_route, &routes);
	for (const struct route *route = routes.items; route < routes.items + routes.count; route++)
		fprintf(out, "%s 0 0 0 0 0 0 %s\n", route->interface,
			route->to.prefix_bits == 8 * IPV4_AT ? "00000000" : "FFFFFFFF");
	free(routes.items);
}

const char *routes_interface(const struct routes *routes, const uint8_t address[16], bool must_be_local)
{
	const struct route *best = NULL;

	for (const struct route *route = routes->items; route < routes->items + routes->count; route++) {
		if (gid_is_ipv4(route->to.address) != gid_is_ipv4(address) ||
		    !gid_is_in_subnet(address, &route->to))
			continue;
		if (!best || route->to.prefix_bits > best->to.prefix_bits ||
		    (route->to.prefix_bits == best->to.prefix_bits && route->metric < best->metric))
			best = route;
	}
	return best && !(must_be_local && (best->flags & RTF_GATEWAY)) ? best->interface : NULL;
}

/* A port's GUID is the end both of its first GID and of its IPoIB interfaces' hardware address. */
static bool end_alike(const char *a, const char *b)
{
	size_t digits = 0;

	for (size_t i = strlen(a), j = strlen(b); i > 0 && j > 0 && digits < GUID_DIGITS;) {
		if (a[i - 1] == ':')
			i--;
		else if (b[j - 1] == ':')
			j--;
		else if (a[--i] == b[--j])
			digits++;
		else
			break;
	}
	return digits == GUID_DIGITS;
}

/* On Ethernet, each GID names its interface. */
static bool port_has_interface(struct sysfs *sysfs, const char *port, const char *interface)
{
	char text[80], address[80];

	sysfs_text(sysfs, text, sizeof(text), "%s/link_layer", port);
	if (text_equal(text, "InfiniBand"))
		return sysfs_text(sysfs, address, sizeof(address), NETDEV_PATH "/address", interface) &&
		       sysfs_text(sysfs, text, sizeof(text), "%s/gids/0", port) && end_alike(text, address);
	for (int index = 0; index < MOST_GIDS; index++)
		if (sysfs_text(sysfs, text, sizeof(text), "%s/gid_attrs/ndevs/%d", port, index) &&
		    text_equal(text, interface))
			return true;
	return false;
}

static void add_ports(struct sysfs *sysfs, const char *interface, int depth, struct names *ports)
{
	struct listing devices = sysfs_list(sysfs, "sys/class/infiniband");
	struct listing files = sysfs_list(sysfs, NETDEV_PATH, interface);

	for (size_t i = 0; i < devices.count; i++) {
		const char *device = listing_name(&devices, i);
		struct listing numbers = sysfs_list(sysfs, DEVICE_PATH "/ports", device);

		for (size_t j = 0; j < numbers.count; j++) {
			char path[PATH_MAX], label[80];

			TEXT_FORMAT(path, DEVICE_PATH "/ports/%s", device, listing_name(&numbers, j));
			TEXT_FORMAT(label, "%s:%s", device, listing_name(&numbers, j));
			if (port_has_interface(sysfs, path, interface))
				names_add(ports, text_clean(label));
		}
		listing_free(&numbers);
	}
	for (size_t i = 0; i < files.count && depth < MOST_STACKED; i++)
		if (text_starts(listing_name(&files, i), "lower_"))
			add_ports(sysfs, listing_name(&files, i) + strlen("lower_"), depth + 1, ports);
	listing_free(&devices);
	listing_free(&files);
}

void interface_ports(struct sysfs *sysfs, const char *interface, struct names *ports)
{
	add_ports(sysfs, interface, 0, ports);
}
