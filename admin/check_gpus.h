/* The GPUs in the output of `check`. */
#pragma once

#include "admin/cli/json.h"
#include "check/quick.h"

/* Nothing where none was found. */
void check_print_gpus(const struct quick_check *check);
void check_add_gpus(json_object *root, const struct quick_check *check);
