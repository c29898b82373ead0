/* What else on the node bears on a job's settings: the site's own files, and GPUs. No device is asked. */
#pragma once

#include "policy/policy.h"
#include "probe/sysfs.h"

/* Can block where the group names builds of UCX. */
void site_read(struct sysfs *sysfs, const struct group *group, struct site_facts *site);
