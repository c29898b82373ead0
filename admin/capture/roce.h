#pragma once

#include "probe/roce.h"

/* The text of ROCE_FILE: each interface that a GID names. It holds no address. */
void roce_write_file(struct sysfs *sysfs, FILE *out);
