/* Every call to the controller goes through this, so that no error of Slurm's is dropped. */
#pragma once

#include "util/text.h"

/* True if the call that returned `status` succeeded. The format says what it was for. Leaves errno alone. */
bool call_succeeded(int status, const char *format, ...) PRINTF_LIKE(2);
