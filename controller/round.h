/* Carries out what policy/round.h plans, and keeps the jobs that nodes have posted away from them. */
#pragma once

#include "controller/cluster.h"

/* For cluster_view_after, with a policy. It stops at `end_ms` or at a call that fails, and leaves the rest. */
void round_carry_out(struct cluster *cluster, int64_t end_ms);
