/* What a capture holds. A file that probe/ starts to read needs a row here, or its tests in tests/cli fail. */
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "admin/capture/excerpt.h"
#include "admin/capture/gpus.h"
#include "admin/capture/mounts.h"
#include "admin/capture/roce.h"
#include "admin/capture/routes.h"
#include "admin/capture/tree.h"
#include "admin/capture/walk.h"
#include "policy/adapter.h"
#include "policy/stand_ins.h"
#include "record/cables.h"
#include "util/array.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/libraries.h"

enum { CHILDREN_AT_ONCE = 64 };

#define DEVICES "sys/class/infiniband"
#define MODULE_FILES "initstate|taint|version"
#define PCI_ADDRESS "*:[0-9a-f][0-9a-f]:[0-9a-f][0-9a-f].[0-7]"

struct wanted {
	const char *pattern;
	enum walk_take take;
};

/* In each table, what is likeliest to block comes last. */
static const struct wanted of_node[] = {
	{DEVICES "/*", TAKE_NAME},
	{"sys/class/infiniband_verbs/abi_version", TAKE_CONTENT},
	{"sys/class/infiniband_verbs/uverbs*/ibdev", TAKE_CONTENT},
	{"sys/module/*", TAKE_NAME},
	{"sys/module/ib_*/" MODULE_FILES, TAKE_CONTENT},
	{"dev/infiniband/uverbs*", TAKE_MODE},
	{"dev/infiniband", TAKE_MODE},
	{STAND_INS_FILE, TAKE_CONTENT},
	{"sys/bus/pci/slots/*/address", TAKE_IF_READABLE},
	{"proc/uptime", TAKE_CONTENT},
	{"proc/sys/kernel/osrelease", TAKE_CONTENT},
	{"usr/bin/ofed_info", TAKE_CONTENT},
	{"etc/dat.conf|nccl.conf|openmpi-mca-params.conf", TAKE_CONTENT},
	{"etc/ucx/ucx.conf", TAKE_CONTENT},
	{"usr/local/etc/ucx/ucx.conf", TAKE_CONTENT},
	{"etc/rdma/dat.conf", TAKE_CONTENT},
	{"etc/openmpi*/openmpi-mca-params.conf", TAKE_CONTENT},
	{"usr/local/etc/openmpi-mca-params.conf", TAKE_CONTENT},
	{"sys/class/net/*/master|device", TAKE_LINK_NAME},
	{"sys/class/net/*/address|flags|operstate|type|mtu|pkey|carrier_changes", TAKE_IF_READABLE},
	{"sys/class/net/*/speed", TAKE_IF_READABLE},
};

static const struct wanted of_device[] = {
	{"device/driver|physfn", TAKE_NAME},
	{"device/infiniband_verbs/*", TAKE_NAME},
	{"ports/*", TAKE_NAME},
	{"device/net/*/dev_port", TAKE_IF_READABLE},
	{"parent|node_type|node_guid|node_desc|board_id|hca_type|fw_ver", TAKE_CONTENT},
	{"ports/*/link_layer", TAKE_CONTENT},
};

static const struct wanted of_ports[] = {
	{"ports/*/gids/*", TAKE_CONTENT},
	{"ports/*/gid_attrs/types|ndevs/*", TAKE_IF_READABLE},
	{"ports/*/state|phys_state|rate|lid", TAKE_CONTENT},
	{"ports/*/pkeys/*", TAKE_CONTENT},
};

static void take_all(struct walk *walk, const char *folder, const struct wanted *wanted, size_t count)
{
	for (size_t i = 0; i < count; i++)
		walk_take(walk, folder, wanted[i].pattern, wanted[i].take);
}

static void take_node(struct walk *walk)
{
	static const char *const folders[] = {SYSTEM_LIBRARY_FOLDERS};
	char pattern[128], release[80];

	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		TEXT_FORMAT(pattern, "%s/libibverbs.so.1|libpsm2.so.2", folders[i]);
		walk_take(walk, "", pattern, TAKE_LINK_NAME);
	}
	for (const struct adapter *adapter = adapters; adapter->family; adapter++) {
		TEXT_FORMAT(pattern, "sys/module/%s/" MODULE_FILES,
			    adapter->modules ? adapter->modules : adapter->family);
		walk_take(walk, "", pattern, TAKE_CONTENT);
	}
	if (sysfs_text(&walk->sysfs, release, sizeof(release), "proc/sys/kernel/osrelease") &&
	    isalnum((unsigned char)release[0]) && !strchr(release, '/')) {
		TEXT_FORMAT(pattern, "lib/modules/%s/modules.builtin", release);
		walk_take(walk, "", pattern, TAKE_CONTENT);
	}
	if (!walk->sysfs.is_live)
		walk_take(walk, "", CABLES_CAPTURE_FILE, TAKE_CONTENT);
	walk_make(walk, ROUTES_FILE, routes_write_excerpt);
	take_all(walk, "", of_node, COUNT_OF(of_node));
}

/* The card, and each bridge above it. */
static void take_pcie_hops(struct walk *walk, const char *card)
{
	char path[PATH_MAX];

	TEXT_COPY(path, card);
	for (char *slash; (slash = strrchr(path, '/')); *slash = '\0')
		walk_take(walk, path, "vendor|current_link_speed|current_link_width|max_link_speed|max_link_width",
			  TAKE_CONTENT);
}

/*
 * Whether the card may manage NVSwitches. Product data is slow to read, so as in a check, only a slot with more
 * than two functions is asked.
 */
static bool take_switch_marks(struct walk *walk, const char *card)
{
	char function[PATH_MAX];
	bool manages = false;

	TEXT_COPY(function, card);
	if (fnmatch(PCI_ADDRESS, card, 0) != 0 || sysfs_exists(&walk->sysfs, "%s/physfn", card) ||
	    !(sysfs_exists(&walk->sysfs, "%.*s2", (int)strlen(card) - 1, card) ||
	      sysfs_exists(&walk->sysfs, "%.*s3", (int)strlen(card) - 1, card)))
		return false;
	walk_take(walk, card, "vpd", TAKE_IF_OFFERED);
	for (char *digit = function + strlen(card) - 1, number = '0'; number <= '7' && !manages; number++) {
		*digit = number;
		manages = sysfs_contains(&walk->sysfs, SWITCH_MARK, "%s/vpd", function);
	}
	return manages || walk->was_denied;
}

static void take_device(struct walk *walk, const char *name)
{
	char device[PATH_MAX] = "", card[PATH_MAX];

	if (!walk_enter(walk, device, "sys") || !walk_enter(walk, device, "class") ||
	    !walk_enter(walk, device, "infiniband") || !walk_enter(walk, device, name))
		return;
	take_all(walk, device, of_device, COUNT_OF(of_device));
	TEXT_COPY(card, device);

	bool has_card = walk_enter(walk, card, "device"),
	     manages_switches = has_card && take_switch_marks(walk, card);

	take_all(walk, device, of_ports, COUNT_OF(of_ports));
	if (has_card)
		take_pcie_hops(walk, card);
	/* There, each read of a counter fails and adds a line to the kernel's log. */
	if (manages_switches)
		return;
	walk_take(walk, device, "ports/*/counters|hw_counters/*", TAKE_CONTENT);
	walk_take(walk, device, "hw_counters/*", TAKE_CONTENT);
}

struct part {
	const char *sysroot;
	const char *device;
	void (*take)(struct walk *walk); /* of a part that is no device */
};

static void take_mounts(struct walk *walk)
{
	walk_make(walk, MOUNTS_FILE, mounts_write);
}

static void take_roce(struct walk *walk)
{
	walk_make(walk, ROCE_FILE, roce_write_file);
}

/* Ends with a record that has no path, and holds an errno or 0 as its mode. */
static void gather_in_child(void *context, int out)
{
	const struct part *part = context;
	struct walk walk = {.out = out};

	if (!sysfs_open(&walk.sysfs, part->sysroot))
		walk.sysfs.trouble = errno;
	else if (part->device)
		take_device(&walk, part->device);
	else
		part->take(&walk);
	file_write_all(out, &(struct walk_record){.mode = (mode_t)walk.sysfs.trouble}, sizeof(struct walk_record));
}

static char *kept(struct tree *tree, const char *bytes, size_t size)
{
	return memcpy(arena_new(&tree->arena, size + 1, 1), bytes, size);
}

static bool take_answer(struct tree *tree, const struct part *part, const struct child *child, struct error *error)
{
	const char *root = part->sysroot ? part->sysroot : "";
	struct walk_record record = {0};

	for (size_t at = 0; at + sizeof(record) <= child->length; at += record.path_size + record.content_size) {
		memcpy(&record, child->output + at, sizeof(record));
		at += sizeof(record);
		if (record.path_size == 0)
			return !record.mode ||
			       error_set(error, "could not read %s/sys: %s", root, strerror((int)record.mode));
		if (record.path_size + record.content_size > child->length - at)
			break;
		if (record.is_denied) {
			names_add(&tree->denied, kept(tree, child->output + at, record.path_size));
			continue;
		}
		tree->entries = memory_grow(tree->entries, tree->count, sizeof(*tree->entries));
		tree->entries[tree->count] =
			(struct tree_entry){kept(tree, child->output + at, record.path_size),
					    kept(tree, child->output + at + record.path_size, record.content_size),
					    record.content_size,
					    record.mode,
					    record.group,
					    tree->count};
		tree->count++;
	}
	return (child->end == CHILD_ABANDONED && S_ISFIFO(record.mode)) ||
	       error_set(error, "could not read all of %s: %s", part->device ? part->device : "the node",
			 child->end == CHILD_ABANDONED ? "it is too slow; raise --deadline"
						       : "the reader ended early");
}

static bool gather_parts(struct tree *tree, struct part *parts, size_t count, int64_t allowed_ms,
			 struct error *error)
{
	bool good = true;

	for (size_t first = 0; good && first < count; first += CHILDREN_AT_ONCE) {
		struct child children[CHILDREN_AT_ONCE];
		size_t started = MIN(count - first, (size_t)CHILDREN_AT_ONCE);

		for (size_t i = 0; i < started; i++)
			child_start(&children[i], gather_in_child, &parts[first + i]);
		child_await(children, started, clock_now_ms() + allowed_ms);
		for (size_t i = 0; i < started; i++) {
			good = good && take_answer(tree, &parts[first + i], &children[i], error);
			child_free(&children[i]);
		}
	}
	return good;
}

static int by_path_then_arrival(const void *left, const void *right)
{
	const struct tree_entry *a = left, *b = right;
	int order = strcmp(a->path, b->path);

	return order ? order : (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static void keep_last_of_each_path(struct tree *tree)
{
	const struct tree_entry *end = tree->entries + tree->count;

	if (tree->count)
		qsort(tree->entries, tree->count, sizeof(*tree->entries), by_path_then_arrival);
	tree->count = 0;
	for (const struct tree_entry *entry = tree->entries; entry < end; entry++)
		if (entry->mode && (entry + 1 == end || !text_equal(entry->path, entry[1].path)))
			tree->entries[tree->count++] = *entry;
}

/* A child for each device, so that one that hangs costs no other its place in the capture. */
bool tree_gather(struct tree *tree, const char *sysroot, int64_t allowed_ms, struct error *error)
{
	static void (*const others[])(struct walk *) = {take_mounts, take_roce, take_gpus};

	if (!gather_parts(tree, &(struct part){sysroot, .take = take_node}, 1, allowed_ms, error))
		return false;

	struct part *parts = memory_new(tree->count + COUNT_OF(others), sizeof(*parts));
	size_t count = 0;

	for (size_t i = 0; i < COUNT_OF(others); i++)
		parts[count++] = (struct part){sysroot, .take = others[i]};
	for (size_t i = 0; i < tree->count; i++)
		if (fnmatch(DEVICES "/*", tree->entries[i].path, FNM_PATHNAME) == 0)
			parts[count++] = (struct part){sysroot, .device = basename(tree->entries[i].path)};

	bool good = gather_parts(tree, parts, count, allowed_ms, error);

	free(parts);
	keep_last_of_each_path(tree);
	return good;
}

void tree_free(struct tree *tree)
{
	free(tree->entries);
	names_free(&tree->denied);
	arena_free(&tree->arena);
	*tree = (struct tree){0};
}
