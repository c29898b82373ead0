/* Lets a test's folder pass for the live node's "/", so that the probes go on to open devices. */
#pragma once

extern const char *live_root;
