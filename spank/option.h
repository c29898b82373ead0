/* The job's option, on its way from the command line to the program. */
#pragma once

#include <slurm/spank.h>

void option_register(spank_t spank);

/* In srun, sbatch and salloc: as a job-control variable, which is all that a Prolog= script can see. */
void option_pass_to_scripts(spank_t spank);

/* In job_prolog: as the same variable, in our own environment. */
void option_pass_to_program(spank_t spank);
