/* What the trials of UCX and DAPL mean. */
#pragma once

#include "policy/policy.h"

void ucx_check(const struct port_facts *port, struct findings *findings);
void dapl_check(const struct dapl_facts *dapl, struct findings *findings);

/* The least locked memory with which a job is not warned: what the full check itself registers. */
int64_t memlock_least_bytes(const struct checks *checks);
