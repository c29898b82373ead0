#include "probe/netlink.h"

#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include "util/array.h"
#include "util/library.h"

// clang-format off
#define FUNCTIONS(X) \
	X(nl_socket_alloc) X(nl_socket_free) X(nl_socket_disable_auto_ack) X(nl_socket_enable_msg_peek) \
	X(nl_socket_modify_cb) X(nl_connect) X(nl_send_auto) X(nl_recvmsgs_default) \
	X(nlmsg_alloc_simple) X(nlmsg_append) X(nlmsg_free) X(nlmsg_hdr) X(nlmsg_valid_hdr) X(nlmsg_data) \
	X(nlmsg_attrdata) X(nlmsg_attrlen) X(nla_put) X(nla_find) X(nla_next) X(nla_data) X(nla_len)
// clang-format on
#define FIND(name) &&library_find(library, #name, &nl.name)

static struct {
	FUNCTIONS(LIBRARY_MEMBER)
} nl;

/* libibverbs has mapped it already, as a rule. */
static bool load(void)
{
	static bool is_loaded;
	void *library;

	return is_loaded || (is_loaded = (library = dlopen("libnl-3.so.200", RTLD_NOW)) FUNCTIONS(FIND));
}

static int take_message(struct nl_msg *message, void *context)
{
	const struct netlink_question *question = context;
	const struct nlmsghdr *head = nl.nlmsg_hdr(message);
	int size = (int)question->header.size;

	if (nl.nlmsg_valid_hdr(head, size))
		question->take(
			question->context, nl.nlmsg_data(head),
			(struct netlink_data){nl.nlmsg_attrdata(head, size), (size_t)nl.nlmsg_attrlen(head, size)});
	return NL_OK;
}

static bool compose(struct nl_msg *message, const struct netlink_question *question)
{
	bool good =
		nl.nlmsg_append(message, (void *)question->header.bytes, question->header.size, NLMSG_ALIGNTO) == 0;

	for (size_t i = 0; good && i < COUNT_OF(question->attributes); i++) {
		const struct netlink_attribute *attribute = &question->attributes[i];

		good = !attribute->data.bytes ||
		       nl.nla_put(message, attribute->type, (int)attribute->data.size, attribute->data.bytes) == 0;
	}
	return good;
}

bool netlink_ask(const struct netlink_question *question)
{
	struct nl_sock *kernel = load() ? nl.nl_socket_alloc() : NULL;

	if (!kernel)
		return false;
	nl.nl_socket_disable_auto_ack(kernel);
	nl.nl_socket_enable_msg_peek(kernel);

	struct nl_msg *message = nl.nlmsg_alloc_simple(question->type, question->flags);
	bool good =
		message && compose(message, question) && nl.nl_connect(kernel, NETLINK_ROUTE) == 0 &&
		nl.nl_socket_modify_cb(kernel, NL_CB_VALID, NL_CB_CUSTOM, take_message, (void *)question) == 0 &&
		nl.nl_send_auto(kernel, message) >= 0 && nl.nl_recvmsgs_default(kernel) == 0;

	nl.nlmsg_free(message);
	nl.nl_socket_free(kernel);
	return good;
}

struct netlink_data netlink_next(struct netlink_data *attributes, int type)
{
	struct nlattr *found =
		attributes->bytes ? nl.nla_find(attributes->bytes, (int)attributes->size, type) : NULL;

	if (!found)
		return *attributes = (struct netlink_data){0};

	int left = (int)attributes->size - (int)((const char *)found - (const char *)attributes->bytes);

	attributes->bytes = nl.nla_next(found, &left);
	attributes->size = left > 0 ? (size_t)left : 0;
	return (struct netlink_data){nl.nla_data(found), (size_t)nl.nla_len(found)};
}

struct netlink_data netlink_find(struct netlink_data attributes, int type)
{
	return netlink_next(&attributes, type);
}

bool netlink_copy(struct netlink_data data, void *value, size_t size)
{
	if (!data.bytes || data.size < size)
		return false;
	memcpy(value, data.bytes, size);
	return true;
}
