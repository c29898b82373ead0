#include "admin/capture/addresses.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "policy/address.h"
#include "policy/stand_ins.h"

enum { MAC_BYTES = 6, GUID_BYTES = 8, GID_BYTES = 16, IPOIB_BYTES = 20, IPV4_BYTES = 4, IPV4_AT = 12 };

#define HEX_DIGITS "0123456789abcdefABCDEF"

/* Zero stays zero. */
static struct seen_value *replace_bytes(struct addresses *all, uint8_t *bytes, size_t count)
{
	uint64_t value = 0;
	size_t index = 0;

	for (size_t i = 0; i < count; i++)
		value = value << 8 | bytes[i];
	while (index < all->count && all->seen[index].value != value)
		index++;
	if (index == all->count) {
		all->seen = memory_grow(all->seen, all->count, sizeof(*all->seen));
		all->seen[all->count++] = (struct seen_value){value, false};
	}
	for (value = value ? index + 1 : 0; count > 0; value >>= 8)
		bytes[--count] = (uint8_t)value;
	return &all->seen[index];
}

static void move_outside(uint8_t *address)
{
	int bit = stand_in_subnet(address)->prefix_bits - 1;

	address[bit / 8] |= (uint8_t)(0x80 >> bit % 8);
}

/* Into its stand-in subnet. Returns what is known of its last part. */
static struct seen_value *replace_address(struct addresses *all, uint8_t *address)
{
	static const uint8_t zero[GUID_BYTES];
	const struct subnet *subnet = stand_in_subnet(address);
	bool is_ipv4 = gid_is_ipv4(address), has_prefix = is_ipv4 || memcmp(address, zero, GUID_BYTES) != 0;

	if (!is_ipv4)
		replace_bytes(all, address, GUID_BYTES);

	struct seen_value *seen =
		replace_bytes(all, address + (is_ipv4 ? IPV4_AT : GUID_BYTES), is_ipv4 ? IPV4_BYTES : GUID_BYTES);

	if (has_prefix)
		memcpy(address, subnet->address, (size_t)subnet->prefix_bits / 8);
	return seen;
}

void addresses_write_gid(struct addresses *all, const char *text, const struct subnet *subnet, FILE *out)
{
	static const struct subnet anywhere;
	uint8_t address[GID_BYTES];
	char trimmed[64];

	TEXT_COPY(trimmed, text);
	if (inet_pton(AF_INET6, text_trim(trimmed), address) != 1)
		return;

	/* One of another family or scope than the subnet is outside its stand-in as it is. */
	bool is_outside = subnet && subnet->text && gid_grade(address, false, &anywhere) &&
			  !gid_is_in_subnet(address, subnet) &&
			  stand_in_subnet(address) == stand_in_subnet(subnet->address);

	replace_address(all, address)->is_outside = is_outside;
	if (is_outside)
		move_outside(address);
	for (size_t i = 0; i < GID_BYTES; i += 2)
		fprintf(out, "%02x%02x%c", address[i], address[i + 1], i + 2 < GID_BYTES ? ':' : '\n');
}

void addresses_write_hex(struct addresses *all, const char *text, FILE *out)
{
	uint8_t bytes[IPOIB_BYTES] = {0};
	size_t digits = 0;

	if (text[strspn(text, HEX_DIGITS ": \r\n")])
		return;
	for (const char *at = text; *at; at++)
		if (isxdigit((unsigned char)*at) && digits++ < 2 * sizeof(bytes))
			bytes[(digits - 1) / 2] =
				(uint8_t)(bytes[(digits - 1) / 2] << 4 | strtol((char[]){*at, 0}, NULL, 16));
	if (digits / 2 == GID_BYTES || digits / 2 == IPOIB_BYTES)
		replace_address(all, bytes + digits / 2 - GID_BYTES);
	else if (digits / 2 == GUID_BYTES || digits / 2 == MAC_BYTES)
		replace_bytes(all, bytes, digits / 2);
	else
		memset(bytes, 0, sizeof(bytes));
	for (size_t digit = 0; *text; text++) {
		if (!isxdigit((unsigned char)*text)) {
			fputc(*text, out);
			continue;
		}
		fprintf(out, "%x", bytes[digit / 2 % sizeof(bytes)] >> (digit % 2 ? 0 : 4) & 0xf);
		digit++;
	}
}

bool addresses_write_ipv4(struct addresses *all, const char *text, FILE *out)
{
	uint8_t address[GID_BYTES] = {[IPV4_AT - 2] = 0xff, 0xff};
	char written[INET_ADDRSTRLEN];

	if (inet_pton(AF_INET, text, address + IPV4_AT) != 1)
		return false;
	if (replace_address(all, address)->is_outside)
		move_outside(address);
	fputs(inet_ntop(AF_INET, address + IPV4_AT, written, sizeof(written)), out);
	return true;
}
