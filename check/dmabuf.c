#include "check/dmabuf.h"

#include "policy/match.h"
#include "probe/dmabuf.h"
#include "probe/gpus.h"
#include "record/probe_cache.h"

void dmabuf_collect(const struct collection *collection, struct sysfs *sysfs, struct port_facts *port)
{
	const struct port_rule *rule = collection->group->gpudirect ? match_owner(collection->group, port) : NULL;
	struct probe_cache cache = {port->label, "dmabuf", port->device.incarnation};
	int64_t stored_ms;

	if (!rule || !rule_serves_jobs(rule) || !sysfs->is_live || collection->opens_no_device ||
	    !sysfs_exists(sysfs, PCI_DRIVERS_PATH "/nvidia") || gpus_have_peer_memory(sysfs))
		return;
	/* A check that reuses its loopback need not open the device for a yes. */
	if (port->loopback.is_reused &&
	    probe_cache_load(&collection->state, &cache, &port->dmabuf, sizeof(port->dmabuf), &stored_ms) &&
	    port->dmabuf == DMABUF_YES)
		return;
	port->dmabuf = dmabuf_ask(port->device.name);
	probe_cache_store(&collection->state, &cache, &port->dmabuf, sizeof(port->dmabuf));
}
