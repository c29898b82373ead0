#include "peer/key.h"

#include <errno.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "util/file.h"
#include "util/library.h"

#define PREFIX "KEY1:"
#define PURPOSE "fabric-check rendezvous 1"
#define NS_PER_S 1000000000LL

#define SODIUM_FUNCTIONS(each)                                                                                     \
	each(sodium_init) each(sodium_bin2hex) each(sodium_memcmp) each(crypto_auth) each(crypto_generichash)

_Static_assert(KEY_BYTES == crypto_auth_KEYBYTES, "the key is crypto_auth's");

static struct {
	SODIUM_FUNCTIONS(LIBRARY_MEMBER)
	bool is_loaded;
} sodium;

static bool load_sodium(struct error *error)
{
	if (sodium.is_loaded)
		return true;

	/* 1.0.19 changed the name, but none of these functions. */
	void *library =
		dlopen(SODIUM_LIBRARY_VERSION_MAJOR >= 26 ? "libsodium.so.26" : "libsodium.so.23", RTLD_NOW);

#define FIND(name) &&library_find(library, #name, &sodium.name)
	if (!(library SODIUM_FUNCTIONS(FIND)))
		return error_set(error, "%s", dlerror());
	sodium.is_loaded = sodium.sodium_init() >= 0;
	return sodium.is_loaded || error_set(error, "libsodium did not start");
}

struct key_source key_source_of(const char *key_file, const struct slurm_key *slurms)
{
	if (key_file || !slurms->path[0])
		return (struct key_source){.path = key_file};
	return (struct key_source){slurms->path, true, slurms->slurm_user};
}

static void suggest_new_key(const struct key_source *source, struct distrust *why)
{
	if (source->is_slurms)
		TEXT_COPY(why->remedy, "name a key of your own in checks.key_file");
	else
		TEXT_FORMAT(why->remedy, "(umask 077; head -c 64 /dev/urandom >%s), and copy it to every node",
			    source->path);
}

/* Slurm's key and its folder are often SlurmUser's, so only our own is held to all that root trusts. */
static bool is_secret(const struct key_source *source, struct distrust *why)
{
	const char *path = source->path;
	struct distrust on_way;
	struct stat status;

	if (stat(path, &status) < 0)
		return error_set(&why->error, "the key %s: %s", path, strerror(errno));
	if (!source->is_slurms && !trust_path(path, &on_way)) {
		*why = on_way;
		return false;
	}
	if (status.st_uid != 0 && status.st_uid != source->slurm_user) {
		TEXT_FORMAT(why->remedy, "chown root %s", path);
		return error_set(&why->error, "the key %s belongs to uid %u, who is neither root nor SlurmUser",
				 path, status.st_uid);
	}
	if (status.st_mode & (S_IRWXG | S_IRWXO)) {
		TEXT_FORMAT(why->remedy, "chmod 600 %s, and replace the key if others may have read it", path);
		return error_set(&why->error, "the key %s is open to others (mode %04o), so root refuses it", path,
				 status.st_mode & ALLPERMS);
	}
	return true;
}

bool key_read(const struct key_source *source, struct key *key, struct distrust *why)
{
	size_t size = 0;

	*why = (struct distrust){.remedy = "install libsodium"};
	if (!load_sodium(&why->error))
		return false;
	suggest_new_key(source, why);

	void *bytes = is_secret(source, why)
			      ? file_read_whole(source->path, MOST_KEY_FILE_BYTES, &size, &why->error)
			      : NULL;

	if (!bytes)
		return false;
	sodium.crypto_generichash(key->bytes, KEY_BYTES, bytes, size, (const unsigned char *)PURPOSE,
				  strlen(PURPOSE));
	explicit_bzero(bytes, size);
	free(bytes);
	return size >= LEAST_KEY_FILE_BYTES ||
	       error_set(&why->error, "the key %s is too short: it has %zu byte%s, and needs %d", source->path,
			 size, plural(size), LEAST_KEY_FILE_BYTES);
}

bool key_sign(const struct key *key, const char *claim, const char *answers, int64_t now_ns,
	      char credential[CREDENTIAL_BYTES], struct error *error)
{
	char message[CLAIM_BYTES + CREDENTIAL_BYTES], hex[2 * crypto_auth_BYTES + 1];
	unsigned char mac[crypto_auth_BYTES];

	if (!load_sodium(error))
		return false;
	if (!TEXT_FORMAT(message, "%" PRId64 "\n%s\n%s", now_ns, claim, answers))
		return error_set(error, "the claim is too long");
	sodium.crypto_auth(mac, (const unsigned char *)message, strlen(message), key->bytes);
	sodium.sodium_bin2hex(hex, sizeof(hex), mac, sizeof(mac));
	return text_format(credential, CREDENTIAL_BYTES, PREFIX "%" PRId64 ":%s", now_ns, hex);
}

bool key_proves(const struct key *key, const char *credential, const char *claim, const char *answers,
		int64_t now_ns, int64_t *latest_ns)
{
	int64_t made_ns = key_is_kind_of(credential) ? strtoll(credential + strlen(PREFIX), NULL, 10) : 0;
	char expected[CREDENTIAL_BYTES];
	struct error ignored;

	if (made_ns <= *latest_ns || made_ns < now_ns - KEY_FRESH_S * NS_PER_S ||
	    made_ns > now_ns + KEY_FRESH_S * NS_PER_S ||
	    !key_sign(key, claim, answers, made_ns, expected, &ignored) || strlen(credential) != strlen(expected) ||
	    sodium.sodium_memcmp(credential, expected, strlen(expected)) != 0)
		return false;
	*latest_ns = made_ns;
	return true;
}

bool key_is_kind_of(const char *credential)
{
	return text_starts(credential, PREFIX);
}

int64_t key_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}
