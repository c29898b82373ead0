#pragma once

#include <stdbool.h>

/* As a hook is under PrologFlags=RunInJob. A process that is blocked there makes Slurm drain the node. */
bool process_is_inside_job(void);
