/* Runs the program for job_prolog, and copies what it says to slurmd's log. */
#pragma once

#include <slurm/spank.h>

/* The arguments are those of the plugin's line in plugstack.conf. */
void launch_prolog(spank_t spank, int argc, char **argv);
