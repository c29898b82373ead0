#pragma once

#include "policy/facts.h"
#include "probe/sysfs.h"

/* Fills pfc_priorities and maps_dscp from the cards under an interface. It asks their firmware. */
void dcb_read(struct sysfs *sysfs, const char *netdev, struct roce_facts *facts);
