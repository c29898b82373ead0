/* How the program and the plugin both let a job's owner find its settings. */
#pragma once

#include <sys/types.h>

#include "util/error.h"

bool job_folder_open_to(uid_t owner, const char *path, bool is_folder, struct error *error);

/* Links the job's settings into RUNNING_FOLDER. Fails with errno. */
bool job_folder_list_as_running(const char *node, const char *settings);
