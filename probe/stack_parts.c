#include "probe/stack_parts.h"

#include <stdlib.h>
#include <string.h>

#include "policy/adapter.h"
#include "policy/match.h"
#include "probe/stack.h"
#include "util/array.h"
#include "util/libraries.h"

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
	if (!stack_read_installed_ofed(sysfs, true, parts->installed_ofed, sizeof(parts->installed_ofed)))
		return;
	stack_read_module_ofed(sysfs, parts->driver, parts->loaded_ofed, sizeof(parts->loaded_ofed));
	/* A newer OFED may have no such module, and a driver from outside the tree is not the kernel's own. */
	if (text_equal(parts->loaded_ofed, "none") &&
	    ((adapter->first_ofed_without &&
	      strtol(parts->installed_ofed, NULL, 10) >= adapter->first_ofed_without) ||
	     sysfs_contains(sysfs, "O", "sys/module/%s/taint", parts->driver)))
		parts->loaded_ofed[0] = '\0';
}

static bool uses_psm2(struct sysfs *sysfs, const struct group *group)
{
	static const char *const folders[] = {SYSTEM_LIBRARY_FOLDERS};

	for (size_t i = 0; i < group->env.count; i++)
		if (text_equal(group->env.items[i].name, "FI_PROVIDER") && group->env.items[i].value)
			return text_list_holds(group->env.items[i].value, ',', "psm2");
	for (size_t i = 0; i < COUNT_OF(folders); i++)
		if (sysfs_exists(sysfs, "%s/libpsm2.so.2", folders[i]))
			return true;
	return false;
}

void stack_parts_read(struct sysfs *sysfs, const struct group *group, struct node_facts *facts)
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
		if (rule->use == USE_JOB && !glob_matches(adapter->psm2_names, device->name) &&
		    uses_psm2(sysfs, group))
			TEXT_COPY(parts->hidden_from_psm2, device->name);
	}
	if (mellanox)
		read_mellanox(sysfs, mellanox, parts);
	if (any_judged)
		parts->verbs_abi = sysfs_number(sysfs, 10, "sys/class/infiniband_verbs/abi_version");
}
