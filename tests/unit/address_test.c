/* Where the first node of a full check listens. */
#include "peer/address.h"
#include "tests/unit/support.h"

static void the_first_node_listens_where_the_others_will_call(NO_STATE)
{
	static const struct {
		const char *name, *named, *outgoing, *chosen;
	} rows[] = {
		{"one address", "192.0.2.1", "198.51.100.1", "192.0.2.1"},
		{"the one on the others' network", "2001:db8::1 198.51.100.1 192.0.2.1", "192.0.2.1", "192.0.2.1"},
		{"its own name is a loopback", "127.0.1.1", "192.0.2.1", "192.0.2.1"},
		{"no other is known", "::1 fe80::1 192.0.2.1", NULL, "192.0.2.1"},
		{"all on one machine", "127.0.0.2", "127.0.0.1", "127.0.0.2"},
	};

	foreach (rows) {
		struct addresses named = {0}, outgoing = row->outgoing ? address_resolve(row->outgoing) : named;
		struct addresses wanted = address_resolve(row->chosen);
		const char *list = row->named;

		for (char one[64]; text_next_item(&list, ' ', one, sizeof(one));)
			named.items[named.count++] = address_resolve(one).items[0];

		struct sockaddr_storage chosen = address_choose_own(&named, outgoing.items);

		expect_number(row->name,
			      wanted.count && memcmp(&chosen, wanted.items, sizeof(struct sockaddr)) == 0, true);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(the_first_node_listens_where_the_others_will_call)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
