/* What a node with several RoCE rails knows by itself of how far they reach: its routes, and its last test. */
#pragma once

#include "check/stages.h"

/* Once the job's nodes are known. Fills the ports' `roce.reach`. */
void rails_collect(const struct quick_run *run);
