/*
 * The trial's own process. Loading UCX installs signal handlers and patches libc for good, so only a process of its
 * own may do that, and nothing is ever released. UCX takes its settings from the environment.
 */
#pragma once

#include "util/libraries.h"

/* The main function of UCX_TRIAL_COMMAND. */
int ucx_trial_main(int argc, char **argv);
