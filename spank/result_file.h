/* The prolog's result for this job on this node. */
#pragma once

#include <slurm/spank.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

const char *this_node(void);
uint32_t this_job(spank_t spank);

/* While we are root, and before any container hides the file. */
void result_file_open(spank_t spank);

/* For the caller to free; NULL if there is none. */
char *result_file_read(void);

/* Turns the RESULT_UNPRINTED at this offset into RESULT_PRINTED. Of steps that start together, one succeeds. */
bool result_file_claim(off_t offset);

void result_file_close(void);
