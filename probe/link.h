/* A port's state and addresses. Each read may be a firmware command, so only what the rule needs is read. */
#pragma once

#include <netinet/in.h>

#include "policy/policy.h"
#include "probe/sysfs.h"

void link_read(struct sysfs *sysfs, const struct port_rule *rule, struct port_facts *port);

/* Finds the IPoIB interface of an active InfiniBand port. link_read does so where the rule asks for one. */
void ipoib_read(struct sysfs *sysfs, const struct port_rule *rule, struct port_facts *port);

/* An interface's address: IPv4 if it has one, AF_UNSPEC if it has none. False if the kernel could not be asked. */
bool netdev_address(const char *netdev, bool takes_aliases, struct sockaddr_in6 *address);
