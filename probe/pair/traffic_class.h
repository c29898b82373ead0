#pragma once

#include "policy/facts.h"

/* The class that the site has given a port through its vendor's driver, or NOT_KNOWN. It can block. */
int traffic_class_of_port(const struct port_facts *port);
