/* How good a GID or a partition key is for a port. The probe keeps the lowest index of the best grade. */
#pragma once

#include "policy/policy.h"

enum { GRADE_UNUSABLE = 0, GRADE_BEST = 6, PKEY_FULL_MEMBER = 0x8000, PKEY_PARTITION = 0x7fff };

/* UCX's order: RoCE v2 before v1, and within each IPv4, then routable IPv6, then link-local. */
int gid_grade(const uint8_t address[16], bool is_roce_v2, const struct subnet *subnet);
bool gid_is_ipv4(const uint8_t address[16]);

/* `wanted` may be NOT_KNOWN. A full member is best: two limited members can't talk. */
int pkey_grade(int pkey, int wanted);
