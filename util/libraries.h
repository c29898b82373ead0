#pragma once

/* Where distributions keep shared libraries, relative to the root. */
#define SYSTEM_LIBRARY_FOLDERS                                                                                     \
	"usr/lib64", "usr/lib/x86_64-linux-gnu", "usr/lib/aarch64-linux-gnu", "usr/lib/powerpc64le-linux-gnu",     \
		"usr/lib"

#define UCX_LIBRARY "libucp.so.0"

/* Where the loader may find a build that the policy does not name. */
#define UCX_SYSTEM_FOLDERS SYSTEM_LIBRARY_FOLDERS, "usr/local/lib"
