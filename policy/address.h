/* How good a GID or a partition key is for a port. The probe keeps the lowest index of the best grade. */
#pragma once

#include "policy/policy.h"

enum { GRADE_UNUSABLE = 0, GRADE_BEST = 8, PKEY_FULL_MEMBER = 0x8000, PKEY_PARTITION = 0x7fff };

/* RoCE v2 before v1; within each, routable before link-local; and then IPv4 before IPv6. */
int gid_grade(const uint8_t address[16], bool is_roce_v2, const struct subnet *subnet);
bool gid_is_in_subnet(const uint8_t address[16], const struct subnet *subnet);
bool gid_is_ipv4(const uint8_t address[16]);
bool gid_is_link_local(const uint8_t address[16]); /* of either family */

/* `wanted` may be NOT_KNOWN. A full member is best: two limited members can't talk. */
int pkey_grade(int pkey, int wanted);
