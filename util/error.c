#include "util/error.h"

#include <errno.h>

enum lack error_lack(int number)
{
	switch (number) {
	case EMFILE:
	case ENFILE:
	case ENOMEM:
		return LACK_RESOURCE;
	case EPERM:
		return LACK_PRIVILEGE;
	case EACCES:
	case EAGAIN:
	case EBUSY:
	case EINTR:
	case ENOBUFS:
	case ENOSPC:
		return LACK_POSSIBLE;
	default:
		return LACK_NONE;
	}
}
