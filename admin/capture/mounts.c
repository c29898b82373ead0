/* Each file system says in its own way who its servers are. The routes then tell the ports. */
#include "admin/capture/mounts.h"

#include <arpa/inet.h>
#include <limits.h>
#include <mntent.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "admin/capture/routes.h"
#include "util/child.h"
#include "util/clock.h"

enum file_system { NFS, LUSTRE, GPFS, BEEGFS, NVME, FILE_SYSTEM_COUNT };
enum { GPFS_TCP_PORT = 1191, IPV4_AT = 12, LONGEST_LINE = 16384, ALLOWED_MS = 10000 };

static const char *const file_system_names[FILE_SYSTEM_COUNT] = {"nfs", "lustre", "gpfs", "beegfs", "nvme"};

struct search {
	struct sysfs *sysfs;
	struct routes routes;
	/* The second index is whether the transport is RDMA. */
	struct names interfaces[FILE_SYSTEM_COUNT][2];
	bool is_mounted[FILE_SYSTEM_COUNT], may_use_rdma[FILE_SYSTEM_COUNT];
};

/* LNet has routers of its own, and never takes IP's gateway to one of another network. */
static void add_address(struct search *search, enum file_system kind, bool is_rdma, const uint8_t address[16])
{
	const char *interface = routes_interface(&search->routes, address, kind == LUSTRE);

	if (interface)
		names_add(&search->interfaces[kind][is_rdma], interface);
}

/* The address at the start of the text: 10.0.0.1, fd00::1 or [fd00::1], with whatever follows it. */
static void add_server(struct search *search, enum file_system kind, bool is_rdma, const char *text)
{
	uint8_t address[16] = {[IPV4_AT - 2] = 0xff, 0xff};
	char ipv4[INET_ADDRSTRLEN], ipv6[INET6_ADDRSTRLEN];

	text += text[0] == '[';
	TEXT_FORMAT(ipv4, "%.*s", (int)strspn(text, "0123456789."), text);
	TEXT_FORMAT(ipv6, "%.*s", (int)strspn(text, "0123456789abcdefABCDEF:"), text);
	search->may_use_rdma[kind] |= is_rdma;
	if (inet_pton(AF_INET, ipv4, address + IPV4_AT) == 1 || inet_pton(AF_INET6, ipv6, address) == 1)
		add_address(search, kind, is_rdma, address);
}

/* Within "a=1,b=2". Empty if the key is not there. */
static const char *value_of(char *options, const char *key)
{
	const char *found = hasmntopt(&(struct mntent){.mnt_opts = options}, key);

	return found && found[strlen(key)] == '=' ? found + strlen(key) + 1 : "";
}

/* Those in "10.0.0.1@o2ib,10.1.0.1@tcp1:10.0.0.2@o2ib:/scratch". Uses up the text. */
static void add_nids(struct search *search, char *text)
{
	for (const char *nid; (nid = strsep(&text, ",: \n"));)
		if (strstr(nid, "@o2ib") || strstr(nid, "@tcp"))
			add_server(search, LUSTRE, strstr(nid, "@o2ib") != NULL, nid);
}

/* The kernel answers from memory, even for a mount whose server is dead. */
static void read_mount_table(struct search *search)
{
	FILE *table = proc_open(search->sysfs, "proc/mounts");
	char line[LONGEST_LINE];

	if (!table)
		return;
	for (struct mntent mount; getmntent_r(table, &mount, line, sizeof(line));) {
		if (text_list_holds("nfs,nfs4", ',', mount.mnt_type))
			add_server(search, NFS, text_starts(value_of(mount.mnt_opts, "proto"), "rdma"),
				   value_of(mount.mnt_opts, "addr"));
		if (text_equal(mount.mnt_type, "lustre"))
			add_nids(search, mount.mnt_fsname);
		for (size_t kind = 0; kind < FILE_SYSTEM_COUNT; kind++)
			search->is_mounted[kind] |= text_equal(mount.mnt_type, file_system_names[kind]);
	}
	fclose(table);
}

static void for_each_line(struct search *search, const char *path, void (*read_line)(struct search *, char *))
{
	FILE *file = proc_open(search->sysfs, path);
	char line[LONGEST_LINE];

	if (!file)
		return;
	while (fgets(line, sizeof(line), file))
		read_line(search, line);
	fclose(file);
}

/* "   Connections: TCP: 1 (10.0.0.1:8003); RDMA: 4 (10.1.0.1:8003); " */
static void read_beegfs_connections(struct search *search, char *line)
{
	if (!strstr(line, "Connections: "))
		return;
	for (const char *connection; (connection = strsep(&line, ";"));)
		if (strchr(connection, '('))
			add_server(search, BEEGFS, strstr(connection, "RDMA: ") != NULL,
				   strchr(connection, '(') + 1);
}

static void read_beegfs(struct search *search)
{
	struct listing clients = sysfs_list(search->sysfs, "proc/fs/beegfs");
	char path[PATH_MAX];

	for (size_t i = 0; i < 2 * clients.count; i++) {
		TEXT_FORMAT(path, "proc/fs/beegfs/%s/%s_nodes", listing_name(&clients, i / 2),
			    i % 2 ? "storage" : "meta");
		for_each_line(search, path, read_beegfs_connections);
	}
	listing_free(&clients);
	/* An idle client closes its connections. */
	search->may_use_rdma[BEEGFS] |= search->interfaces[BEEGFS][false].count == 0;
}

/* "  7: 0700140A:04A7 0100140A:C350 01 ...": each four bytes of an address are printed as one number. */
static void read_gpfs_socket(struct search *search, char *line)
{
	unsigned own_port, port, state;
	uint8_t address[16] = {[IPV4_AT - 2] = 0xff, 0xff};
	char digits[2 * sizeof(address) + 1], word[9];

	// NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers, at these widths
	if (sscanf(line, "%*s %*[0-9A-F]:%4x %32[0-9A-F]:%4x %2x", &own_port, digits, &port, &state) != 4 ||
	    state != TCP_ESTABLISHED || (own_port != GPFS_TCP_PORT && port != GPFS_TCP_PORT))
		return;
	for (size_t count = strlen(digits) / 8, i = 0; i < count; i++) {
		TEXT_COPY(word, digits + 8 * i);
		memcpy(address + sizeof(address) - 4 * (count - i), &(uint32_t){(uint32_t)strtoul(word, NULL, 16)},
		       4);
	}
	add_address(search, GPFS, false, address);
}

/* Only the daemons' connections show. Which ports they use through verbs is in GPFS's own configuration. */
static void read_gpfs(struct search *search)
{
	for_each_line(search, "proc/net/tcp", read_gpfs_socket);
	for_each_line(search, "proc/net/tcp6", read_gpfs_socket);
	search->may_use_rdma[GPFS] = true;
}

/* A controller counts once it is connected, since a volume manager or a multipath device may lie above it. */
static void read_nvme(struct search *search)
{
	struct listing controllers = sysfs_list(search->sysfs, "sys/class/nvme");
	char transport[16], address[512];

	for (size_t i = 0; i < controllers.count; i++) {
		const char *name = listing_name(&controllers, i);

		sysfs_text(search->sysfs, transport, sizeof(transport), "sys/class/nvme/%s/transport", name);
		if (text_list_holds("rdma,tcp", ',', transport) &&
		    sysfs_text(search->sysfs, address, sizeof(address), "sys/class/nvme/%s/address", name))
			add_server(search, NVME, text_equal(transport, "rdma"), value_of(address, "traddr"));
	}
	listing_free(&controllers);
}

static void write_ports(struct search *search, enum file_system kind, bool is_rdma, FILE *out)
{
	struct names *interfaces = &search->interfaces[kind][is_rdma], ports = {0};

	for (size_t i = 0; i < interfaces->count; i++)
		interface_ports(search->sysfs, interfaces->items[i], &ports);
	if (is_rdma && search->may_use_rdma[kind] && ports.count == 0)
		names_add(&ports, UNKNOWN_PORT);
	for (size_t i = 0; i < ports.count; i++)
		fprintf(out, "%s %s %s\n", ports.items[i], file_system_names[kind], is_rdma ? "rdma" : "ip");
	names_free(&ports);
	names_free(interfaces);
}

void mounts_write(struct sysfs *sysfs, FILE *out)
{
	char stored[LONGEST_LINE];

	if (!sysfs->is_live && sysfs_raw_text(sysfs, stored, sizeof(stored), MOUNTS_FILE)) {
		fputs(stored, out);
		return;
	}

	struct search search = {sysfs, .routes = routes_read(sysfs)};

	read_mount_table(&search);
	/* The node's own NIDs, which only root can read, show each rail, and hold behind LNet routers too. */
	if (search.is_mounted[LUSTRE])
		for_each_line(&search, "sys/kernel/debug/lnet/nis", add_nids);
	if (search.is_mounted[GPFS])
		read_gpfs(&search);
	if (search.is_mounted[BEEGFS])
		read_beegfs(&search);
	read_nvme(&search);
	for (enum file_system kind = 0; kind < FILE_SYSTEM_COUNT; kind++) {
		write_ports(&search, kind, false, out);
		write_ports(&search, kind, true, out);
	}
	free(search.routes.items);
}

/* The answer ends with a NUL. */
static void write_in_child(void *sysroot, int out)
{
	FILE *stream = memory_check(fdopen(out, "w"));
	struct sysfs sysfs;

	if (!sysfs_open(&sysfs, sysroot))
		return;
	mounts_write(&sysfs, stream);
	fputc('\0', stream);
	fflush(stream);
}

const char *mounts_find(const char *sysroot, struct arena *arena)
{
	struct child child;

	child_start(&child, write_in_child, (void *)sysroot);
	child_await(&child, 1, clock_now_ms() + ALLOWED_MS);

	const char *mounts =
		child.length && !child.output[child.length - 1] ? arena_text(arena, child.output) : NULL;

	child_free(&child);
	return mounts;
}

struct mounted mounts_over(const char *mounts, const char *port)
{
	struct mounted mounted = {0};
	char by_ip[128], by_rdma[128];

	for (size_t kind = 0; kind < FILE_SYSTEM_COUNT && mounts[0]; kind++) {
		TEXT_FORMAT(by_ip, "%s %s ip", port, file_system_names[kind]);
		TEXT_FORMAT(by_rdma, "%s %s rdma", port, file_system_names[kind]);
		mounted.uses_rdma |= text_list_holds(mounts, '\n', by_rdma);
		if (text_list_holds(mounts, '\n', by_rdma) || text_list_holds(mounts, '\n', by_ip))
			TEXT_JOIN(mounted.names, ", ", file_system_names[kind]);
	}
	return mounted;
}
