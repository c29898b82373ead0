#pragma once

#include "policy/facts.h"

/* Opens the device, and so can block. DMABUF_NOT_ASKED if it does not open. */
enum dmabuf_support dmabuf_ask(const char *device);
