/* Runs the program for job_prolog or job_epilog, unless it has left a shortcut, and copies what it says to slurmd's
 * log. */
#pragma once

/* The arguments are those of the plugin's line in plugstack.conf. Returns its exit status, or 0 if it has none. */
int launch_program(const char *command, int argc, char **argv);
