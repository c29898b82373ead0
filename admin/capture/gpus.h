#pragma once

#include "admin/capture/walk.h"

/* What probe/gpus.c reads. Nothing on a node without a GPU's driver. */
void take_gpus(struct walk *walk);
