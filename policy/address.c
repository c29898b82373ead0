#include "policy/address.h"

#include <string.h>

bool gid_is_in_subnet(const uint8_t address[16], const struct subnet *subnet)
{
	for (int bit = 0; bit < subnet->prefix_bits; bit++)
		if ((address[bit / 8] ^ subnet->address[bit / 8]) & (0x80 >> bit % 8))
			return false;
	return true;
}

bool gid_is_ipv4(const uint8_t address[16])
{
	static const uint8_t mapped[12] = {[10] = 0xff, [11] = 0xff};

	return memcmp(address, mapped, sizeof(mapped)) == 0;
}

bool gid_is_link_local(const uint8_t address[16])
{
	if (gid_is_ipv4(address))
		return address[12] == 169 && address[13] == 254;
	return address[0] == 0xfe && (address[1] & 0xc0) == 0x80;
}

int gid_grade(const uint8_t address[16], bool is_roce_v2, const struct subnet *subnet)
{
	static const uint8_t zeros[14];
	bool is_link_local = gid_is_link_local(address);
	bool is_empty =
		(is_link_local || !(address[0] | address[1])) && memcmp(address + 2, zeros, sizeof(zeros)) == 0;

	if (is_empty || (subnet->text && !gid_is_in_subnet(address, subnet)))
		return GRADE_UNUSABLE;
	return 1 + 4 * is_roce_v2 + 2 * !is_link_local + gid_is_ipv4(address);
}

int pkey_grade(int pkey, int wanted)
{
	if (!(pkey & PKEY_PARTITION) || (wanted != NOT_KNOWN && ((pkey ^ wanted) & PKEY_PARTITION)))
		return GRADE_UNUSABLE;
	return pkey & PKEY_FULL_MEMBER ? GRADE_BEST : 1;
}
