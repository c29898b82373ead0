#include "probe/stack.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "policy/adapter.h"
#include "policy/match.h"
#include "util/array.h"
#include "util/libraries.h"

enum { LONGEST_BUILTIN_LIST = 256 * 1024 };

static const char *const library_folders[] = {SYSTEM_LIBRARY_FOLDERS};

static void copy_version(char *buffer, size_t size, const char *text)
{
	size_t length = strspn(text, "0123456789.-");

	while (length > 0 && !isdigit((unsigned char)text[length - 1]))
		length--;
	text_format(buffer, size, "%.*s", (int)length, text);
}

/* ofed_info is a shell script that holds its answer as text, so we need not run it. */
static bool read_installed_ofed(struct sysfs *sysfs, bool only_mellanox, char *version, size_t size)
{
	const char *prefixes[] = {"MLNX_OFED_LINUX-", "OFED-internal-", only_mellanox ? NULL : "OFED-", NULL};
	char script[16384];

	sysfs_text(sysfs, script, sizeof(script), "usr/bin/ofed_info");
	for (size_t i = 0; prefixes[i]; i++) {
		for (const char *at = script; (at = strstr(at, prefixes[i]));) {
			at += strlen(prefixes[i]);
			if (isdigit((unsigned char)*at)) {
				copy_version(version, size, at);
				return true;
			}
		}
	}
	return false;
}

/* In-kernel drivers have no version, or one like 5.0-0, which is not OFED 5.0, or the kernel's own. */
static bool is_ofed_version(const char *text)
{
	const char *dot = strchr(text, '.'), *dash = strchr(text, '-');
	const char *next_dot = dot ? strchr(dot + 1, '.') : NULL;

	return dash && next_dot && dot < dash && dash < next_dot;
}

/* True for a loaded module from OFED. The kernel's own is "none"; otherwise `version` stays as it is. */
static bool read_module_ofed(struct sysfs *sysfs, const char *module, char *version, size_t size)
{
	char text[64];

	sysfs_text(sysfs, text, sizeof(text), "sys/module/%s/version", module);
	if (is_ofed_version(text)) {
		copy_version(version, size, text);
		return true;
	}
	/* Without initstate the module's folder is from a partial capture, and tells nothing. */
	if (text[0] || sysfs_exists(sysfs, "sys/module/%s/initstate", module))
		text_format(version, size, "none");
	return false;
}

static void read_ofed(struct sysfs *sysfs, char *version, size_t size)
{
	if (read_installed_ofed(sysfs, false, version, size) || sysfs_exists(sysfs, "usr/bin/ofed_info"))
		return;
	for (const struct adapter *adapter = adapters; adapter->family; adapter++)
		if (adapter->ofed_module && read_module_ofed(sysfs, adapter->ofed_module, version, size))
			return;
}

/* A module that is built in has a folder in sysfs only if it has a version or parameters. */
static bool is_built_in(struct sysfs *sysfs, const char *module)
{
	char release[80], wanted[128], *list = memory_new(LONGEST_BUILTIN_LIST, 1);

	if (sysfs_text(sysfs, release, sizeof(release), "proc/sys/kernel/osrelease"))
		sysfs_text(sysfs, list, LONGEST_BUILTIN_LIST, "lib/modules/%s/modules.builtin", release);
	for (char *dash = list; (dash = strchr(dash, '-'));)
		*dash = '_';
	TEXT_FORMAT(wanted, "/%s.ko", module);

	bool is_listed = strstr(list, wanted) != NULL;

	free(list);
	return is_listed;
}

/* The library's real name is libibverbs.so.1.<ABI>.<release>. Legacy MLNX_OFED's 1.0.0 gives no release. */
static void read_rdma_core(struct sysfs *sysfs, char *version, size_t size)
{
	static const char prefix[] = "libibverbs.so.1.";
	char name[64];

	for (size_t i = 0; i < COUNT_OF(library_folders); i++) {
		if (!sysfs_link(sysfs, name, sizeof(name), "%s/libibverbs.so.1", library_folders[i]) ||
		    !text_starts(name, prefix))
			continue;

		const char *dot = strchr(name + strlen(prefix), '.');

		if (dot && dot[1] != '0')
			copy_version(version, size, dot + 1);
		return;
	}
}

static bool uverbs_may_be_a_vendors(struct sysfs *sysfs)
{
	for (const struct adapter *adapter = adapters; adapter->family; adapter++)
		if (adapter->may_bring_uverbs && sysfs_exists(sysfs, "sys/module/%s", adapter->family))
			return true;
	return false;
}

/* Other vendors ship a driver alone, built for the kernel's own core. Only Mellanox's must match it. */
static void read_origins(struct sysfs *sysfs, const char *family, struct stack_parts *parts)
{
	char upper_half[sizeof(parts->driver)], taint[16];

	TEXT_FORMAT(upper_half, "%s_ib", family);

	const char *modules[] = {"ib_core", parts->driver, upper_half, "ib_uverbs"};

	for (size_t i = 0; i < COUNT_OF(modules); i++) {
		/* A module that is built in has no such file. */
		if (!sysfs_text(sysfs, taint, sizeof(taint), "sys/module/%s/taint", modules[i]))
			continue;
		if (strchr(taint, 'O') && parts->in_tree[0] && text_equal(modules[i], "ib_uverbs") &&
		    uverbs_may_be_a_vendors(sysfs))
			continue;
		text_format(strchr(taint, 'O') ? parts->out_of_tree : parts->in_tree, sizeof(parts->in_tree), "%s",
			    modules[i]);
	}
}

static void read_mellanox(struct sysfs *sysfs, const struct adapter *adapter, struct stack_parts *parts)
{
	TEXT_COPY(parts->driver, adapter->ofed_module);
	read_origins(sysfs, adapter->family, parts);
	if (!read_installed_ofed(sysfs, true, parts->installed_ofed, sizeof(parts->installed_ofed)))
		return;
	read_module_ofed(sysfs, parts->driver, parts->loaded_ofed, sizeof(parts->loaded_ofed));
	/* A newer OFED may have no such module, and a driver from outside the tree is not the kernel's own. */
	if (text_equal(parts->loaded_ofed, "none") &&
	    ((adapter->first_ofed_without &&
	      strtol(parts->installed_ofed, NULL, 10) >= adapter->first_ofed_without) ||
	     sysfs_contains(sysfs, "O", "sys/module/%s/taint", parts->driver)))
		parts->loaded_ofed[0] = '\0';
}

static bool uses_psm2(struct sysfs *sysfs, const struct group *group)
{
	for (size_t i = 0; i < group->env.count; i++)
		if (text_equal(group->env.items[i].name, "FI_PROVIDER") && group->env.items[i].value)
			return text_list_holds(group->env.items[i].value, ',', "psm2");
	for (size_t i = 0; i < COUNT_OF(library_folders); i++)
		if (sysfs_exists(sysfs, "%s/libpsm2.so.2", library_folders[i]))
			return true;
	return false;
}

/* Only the drivers of ports that a rule judges are looked at. */
static void read_parts(struct sysfs *sysfs, const struct group *group, struct node_facts *facts)
{
	struct stack_parts *parts = &facts->stack.parts;
	const struct adapter *mellanox = NULL;
	bool any_judged = false;

	if (group->settings.severity[CODE_STACK_MISMATCH] == SEVERITY_IGNORE)
		return;
	for (size_t i = 0; i < facts->port_count; i++) {
		const struct device_facts *device = &facts->ports[i].device;
		const struct port_rule *rule = match_owner(group, &facts->ports[i]);
		const struct adapter *adapter = adapter_of(device);

		if (!rule || rule->use == USE_IGNORE)
			continue;
		any_judged = true;
		if (adapter->ofed_module && (!mellanox || adapter < mellanox))
			mellanox = adapter;
		if (rule_serves_jobs(rule) && !glob_matches(adapter->psm2_names, device->name) &&
		    uses_psm2(sysfs, group))
			TEXT_COPY(parts->hidden_from_psm2, device->name);
	}
	if (mellanox)
		read_mellanox(sysfs, mellanox, parts);
	if (any_judged)
		parts->verbs_abi = sysfs_number(sysfs, 10, "sys/class/infiniband_verbs/abi_version");
}

void stack_read(struct sysfs *sysfs, const struct group *group, bool reads_all_versions, struct node_facts *facts)
{
	const struct stack_rules *rules = &group->stack;
	struct stack_facts *stack = &facts->stack;
	int64_t uptime_s = sysfs_number(sysfs, 10, "proc/uptime");

	*stack = (struct stack_facts){.uptime_ms =
					      uptime_s < 0 || uptime_s > INT32_MAX ? NOT_KNOWN : uptime_s * 1000};
	if (rules->ofed.count || reads_all_versions)
		read_ofed(sysfs, stack->ofed, sizeof(stack->ofed));
	if (rules->rdma_core.count || reads_all_versions)
		read_rdma_core(sysfs, stack->rdma_core, sizeof(stack->rdma_core));
	stack->modules_known = rules->modules.count && sysfs_exists(sysfs, "sys/module");
	for (size_t i = 0; i < rules->modules.count; i++)
		stack->module_loaded[i] = sysfs_exists(sysfs, "sys/module/%s", rules->modules.items[i]) ||
					  is_built_in(sysfs, rules->modules.items[i]);
	read_parts(sysfs, group, facts);
}
