#include "check/stage.h"

#include <fcntl.h>
#include <string.h>

#include "check/collect.h"
#include "util/file.h"
#include "util/hash.h"

uint64_t middleware_key(const struct middleware_stage *stage, const struct port_facts *port, uint64_t key)
{
	static char boot_id[40];
	char text[384];

	if (!boot_id[0])
		file_read_start(AT_FDCWD, "/proc/sys/kernel/random/boot_id", boot_id, sizeof(boot_id) - 1);
	TEXT_FORMAT(text, "%s %llx %s %llx %s %s %d %d %d %d", boot_id, (unsigned long long)stage->policy_hash,
		    port->label, (unsigned long long)port->device.incarnation, port->device.firmware,
		    port->link.netdev, port_mtu_bytes(port), port->link.gid.index, port->link.pkey.index,
		    port->link.pkey.value);
	return hash_add(hash_add(key, text, strlen(text)), port->link.gid.address, sizeof(port->link.gid.address));
}

struct probe_result middleware_unanswered(const struct middleware_stage *stage, const struct child *child,
					  const char *subject)
{
	struct probe_result attempt = attempt_unanswered(child, stage->deadline_ms - stage->started_ms);
	struct probe_result result = {.outcome = attempt.outcome == PROBE_TIMED_OUT ? PROBE_TIMED_OUT
										    : PROBE_INCONCLUSIVE};

	TEXT_FORMAT(result.detail, "%s, which %s", subject, attempt.detail);
	return result;
}
