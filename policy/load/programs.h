/* Readers of the keys that name a site's programs, files and folders. */
#pragma once

#include "policy/load/reader.h"

read_function read_program;	/* const char **: the path and its arguments, and then NULL */
read_function read_site_checks; /* struct site_checks */
read_function read_folder;	/* const char * */
read_function read_file_path;	/* const char * */
