#include "util/error.h"

#include <errno.h>

bool error_is_ours(int number)
{
	switch (number) {
	case EACCES:
	case EAGAIN:
	case EBUSY:
	case EINTR:
	case EMFILE:
	case ENFILE:
	case ENOBUFS:
	case ENOMEM:
	case ENOSPC:
	case EPERM:
		return true;
	default:
		return false;
	}
}
