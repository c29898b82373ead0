#pragma once

/* Where distributions keep shared libraries, relative to the root. */
#define SYSTEM_LIBRARY_FOLDERS                                                                                     \
	"usr/lib64", "usr/lib/x86_64-linux-gnu", "usr/lib/aarch64-linux-gnu", "usr/lib/powerpc64le-linux-gnu",     \
		"usr/lib"
