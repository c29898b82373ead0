#include "peer/credential.h"

#include <munge.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/library.h"

#define MUNGE_FUNCTIONS(each)                                                                                      \
	each(munge_ctx_create) each(munge_ctx_destroy) each(munge_ctx_set) each(munge_encode) each(munge_decode)   \
		each(munge_strerror)

/* Loaded on demand, as a job on one node has no use for it. */
static struct {
	MUNGE_FUNCTIONS(LIBRARY_MEMBER)
	struct error trouble;
} munge;

static void load_munge(void)
{
	void *library = dlopen("libmunge.so.2", RTLD_NOW);

#define FIND(name) &&library_find(library, #name, &munge.name)
	if (!(library MUNGE_FUNCTIONS(FIND)))
		error_set(&munge.trouble, "%s", dlerror());
}

static munge_ctx_t open_context(const char *socket, struct error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_munge);
	if (munge.trouble.text[0]) {
		*error = munge.trouble;
		return NULL;
	}

	munge_ctx_t context = memory_check(munge.munge_ctx_create());

	if (socket[0])
		munge.munge_ctx_set(context, MUNGE_OPT_SOCKET, socket);
	return context;
}

void credential_claim(const char *session, const char *node, enum role claimed, enum role own_role,
		      const struct channel *channel, char claim[CLAIM_BYTES])
{
	/* Every version of the protocol makes this same claim. */
	text_format(claim, CLAIM_BYTES, "fabric-check 1 %d %s %s %s", __BYTE_ORDER__, session, node,
		    claimed == ROLE_AGENT ? "agent" : "coordinator");
	channel_describe_end(channel, own_role == ROLE_AGENT, claim, CLAIM_BYTES);
	channel_describe_end(channel, own_role != ROLE_AGENT, claim, CLAIM_BYTES);
}

bool credential_make(const char *socket, const char *claim, char credential[CREDENTIAL_BYTES], struct error *error)
{
	munge_ctx_t context = open_context(socket, error);
	char *made = NULL;

	if (!context)
		return false;
	munge.munge_ctx_set(context, MUNGE_OPT_UID_RESTRICTION, geteuid());

	munge_err_t status = munge.munge_encode(&made, context, claim, (int)strlen(claim));
	bool is_made = status == EMUNGE_SUCCESS && text_format(credential, CREDENTIAL_BYTES, "%s", made);

	munge.munge_ctx_destroy(context);
	free(made);
	return is_made || error_set(error, "munge: %s", munge.munge_strerror(status));
}

bool credential_proves(const char *socket, const char *credential, const char *claim)
{
	struct error ignored;
	munge_ctx_t context = open_context(socket, &ignored);
	void *payload = NULL;
	int length = 0;
	uid_t uid;

	if (!context)
		return false;

	bool proves = munge.munge_decode(credential, context, &payload, &length, &uid, NULL) == EMUNGE_SUCCESS &&
		      uid == geteuid() && (size_t)length == strlen(claim) &&
		      memcmp(payload, claim, (size_t)length) == 0;

	munge.munge_ctx_destroy(context);
	free(payload);
	return proves;
}
