#include "probe/pair/partner.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

bool partner_send(int line, const void *message, size_t size)
{
	return TEMP_FAILURE_RETRY(send(line, message, size, MSG_NOSIGNAL)) == (ssize_t)size;
}

size_t partner_receive(int line, void *message, size_t size)
{
	ssize_t got = TEMP_FAILURE_RETRY(recv(line, message, size, MSG_TRUNC));

	return got < 0 || (size_t)got > size ? 0 : (size_t)got;
}

bool partner_send_fields(int line, const struct field *fields, const void *mine)
{
	char bytes[PARTNER_MOST_BYTES];

	return partner_send(line, bytes, fields_write(fields, mine, bytes, sizeof(bytes)));
}

bool partner_receive_fields(int line, const struct field *fields, void *theirs)
{
	char bytes[PARTNER_MOST_BYTES];

	return fields_read(fields, bytes, partner_receive(line, bytes, sizeof(bytes)), theirs);
}

bool partner_swap_fields(int line, const struct field *fields, const void *mine, void *theirs)
{
	return partner_send_fields(line, fields, mine) && partner_receive_fields(line, fields, theirs);
}
