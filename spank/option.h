/* The job's options, on their way from the command line to the program. */
#pragma once

#include <slurm/spank.h>
#include <stdbool.h>

void option_register(spank_t spank);

/* In srun, sbatch and salloc: as a job-control variable, which is all that a Prolog= script can see. */
void option_pass_to_scripts(spank_t spank);

/* In job_prolog: as the same variable, in our own environment. */
void option_pass_to_program(spank_t spank);

/* In a step: whether it was started with this --fabric-env. */
bool option_env_is(const char *choice);
