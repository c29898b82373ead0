#include "probe/stack.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "policy/adapter.h"
#include "util/array.h"
#include "util/libraries.h"

enum { LONGEST_BUILTIN_LIST = 256 * 1024 };

static void copy_version(char *buffer, size_t size, const char *text)
{
	size_t length = strspn(text, "0123456789.-");

	while (length > 0 && !isdigit((unsigned char)text[length - 1]))
		length--;
	text_format(buffer, size, "%.*s", (int)length, text);
}

/* ofed_info is a shell script that holds its answer as text, so we need not run it. */
bool stack_read_installed_ofed(struct sysfs *sysfs, bool only_mellanox, char *version, size_t size)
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

bool stack_read_module_ofed(struct sysfs *sysfs, const char *module, char *version, size_t size)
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
	if (stack_read_installed_ofed(sysfs, false, version, size) || sysfs_exists(sysfs, "usr/bin/ofed_info"))
		return;
	for (const struct adapter *adapter = adapters; adapter->family; adapter++)
		if (adapter->ofed_module && stack_read_module_ofed(sysfs, adapter->ofed_module, version, size))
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
	static const char *const folders[] = {SYSTEM_LIBRARY_FOLDERS};
	static const char prefix[] = "libibverbs.so.1.";
	char name[64];

	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		if (!sysfs_link(sysfs, name, sizeof(name), "%s/libibverbs.so.1", folders[i]) ||
		    !text_starts(name, prefix))
			continue;

		const char *dot = strchr(name + strlen(prefix), '.');

		if (dot && dot[1] != '0')
			copy_version(version, size, dot + 1);
		return;
	}
}

void stack_read(struct sysfs *sysfs, const struct stack_rules *rules, struct stack_facts *stack)
{
	int64_t uptime_s = sysfs_number(sysfs, 10, "proc/uptime");

	*stack = (struct stack_facts){.uptime_ms =
					      uptime_s < 0 || uptime_s > INT32_MAX ? NOT_KNOWN : uptime_s * 1000};
	if (rules->ofed.count)
		read_ofed(sysfs, stack->ofed, sizeof(stack->ofed));
	if (rules->rdma_core.count)
		read_rdma_core(sysfs, stack->rdma_core, sizeof(stack->rdma_core));
	stack->modules_known = rules->modules.count && sysfs_exists(sysfs, "sys/module");
	for (size_t i = 0; i < rules->modules.count; i++)
		stack->module_loaded[i] = sysfs_exists(sysfs, "sys/module/%s", rules->modules.items[i]) ||
					  is_built_in(sysfs, rules->modules.items[i]);
}

void stack_read_versions(struct sysfs *sysfs, struct stack_facts *stack)
{
	if (!stack->ofed[0])
		read_ofed(sysfs, stack->ofed, sizeof(stack->ofed));
	if (!stack->rdma_core[0])
		read_rdma_core(sysfs, stack->rdma_core, sizeof(stack->rdma_core));
}

bool stack_openib_is_filtered(struct sysfs *sysfs)
{
	static const char *const folders[] = {"etc/openmpi", "etc/openmpi-x86_64", "etc/openmpi-aarch64",
					      "usr/local/etc", "etc"};
	char content[32768], *rest;

	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		sysfs_text(sysfs, content, sizeof(content), "%s/openmpi-mca-params.conf", folders[i]);
		for (char *line = strtok_r(content, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
			if (text_starts(text_trim(line), "btl_openib_if_exclude") ||
			    text_starts(line, "btl_openib_ipaddr_"))
				return true;
	}
	return false;
}
