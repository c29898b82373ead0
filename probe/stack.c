#include "probe/stack.h"

#include <ctype.h>
#include <string.h>

#include "util/array.h"
#include "util/libraries.h"

static void copy_version(char *buffer, size_t size, const char *text)
{
	size_t length = strspn(text, "0123456789.-");

	while (length > 0 && !isdigit((unsigned char)text[length - 1]))
		length--;
	text_format(buffer, size, "%.*s", (int)length, text);
}

/* ofed_info is a shell script that holds its answer as text, so we need not run it. */
static bool read_installed_ofed(struct sysfs *sysfs, char *version, size_t size)
{
	static const char *const prefixes[] = {"MLNX_OFED_LINUX-", "OFED-internal-", "OFED-"};
	char script[16384];

	sysfs_text(sysfs, script, sizeof(script), "usr/bin/ofed_info");
	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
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

static void read_ofed(struct sysfs *sysfs, char *version, size_t size)
{
	static const char *const modules[] = {"mlx5_core", "mlx4_core"};
	char text[64];

	if (read_installed_ofed(sysfs, version, size) || sysfs_exists(sysfs, "usr/bin/ofed_info"))
		return;
	for (size_t i = 0; i < COUNT_OF(modules); i++) {
		/* Without this file the module's folder is from a partial capture, and tells nothing. */
		bool is_loaded = sysfs_exists(sysfs, "sys/module/%s/initstate", modules[i]);

		sysfs_text(sysfs, text, sizeof(text), "sys/module/%s/version", modules[i]);
		/* In-kernel drivers have no version, or one like 5.0-0, which is not OFED 5.0. */
		if (strchr(text, '-') && strchr(strchr(text, '-'), '.')) {
			copy_version(version, size, text);
			return;
		}
		if (is_loaded || text[0])
			text_format(version, size, "none");
	}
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
		stack->module_loaded[i] = sysfs_exists(sysfs, "sys/module/%s", rules->modules.items[i]);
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
