/*
 * What libfabric offers, as lines of "PROVIDER DOMAIN ENDPOINT", and whether our settings take any of it away.
 */
#pragma once

#include "policy/export.h"

/* PROBE_PASSED, or PROBE_UNSUPPORTED with what is lost: that is no fault of the node. */
struct probe_result offers_compare(const struct export_inputs *inputs, const char *without_ours,
				   const char *with_ours);
