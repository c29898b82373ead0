/* Each returns the exit status. */
#pragma once

#include "admin/options.h"

int command_check(const struct options *options);
int command_env(const struct options *options);
int command_pairs(const struct options *options);
int command_prolog(const struct options *options);
int command_epilog(const struct options *options);
