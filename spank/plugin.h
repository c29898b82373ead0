/* What the plugin's two files differ in. One has epilog.c, and the other prolog_only/. */
#pragma once

#include <stdbool.h>

#define NO_ARGUMENTS int argc __attribute__((unused)), char **argv __attribute__((unused))

extern const bool plugin_has_epilog;
