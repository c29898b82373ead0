/* Text to a YAML tree, within the limits, with syntax errors put in an admin's words. */
#pragma once

#include <yaml.h>

#include "util/error.h"

bool document_parse(const char *name, const char *text, size_t size, yaml_document_t *document,
		    struct error *error);
