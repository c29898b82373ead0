/*
 * Proof of who is at a connection's other end, through a key that all nodes share. It needs no daemon.
 *
 * A credential is a time and libsodium's HMAC over that time and a claim from credential.h. An answer also covers
 * the credential that it answers, so it can't have been made before that one was.
 */
#pragma once

#include <sys/types.h>

#include "peer/credential.h"
#include "policy/slurm_setup.h"
#include "util/trust.h"

enum { KEY_BYTES = 32, LEAST_KEY_FILE_BYTES = 32, MOST_KEY_FILE_BYTES = 1 << 20 };

/* How far clocks may differ: munge's default. */
enum { KEY_FRESH_S = 300 };

struct key_source {
	const char *path; /* NULL: munge serves */
	bool is_slurms;
	uid_t slurm_user; /* who may own Slurm's key, and can start anything as root with it anyway */
};

/* The policy's `key_file`, which may be NULL; or else Slurm's key, if it has one. */
struct key_source key_source_of(const char *key_file, const struct slurm_key *slurms);

/* Derived from the file, so that nothing we send is signed with Slurm's own key. */
struct key {
	unsigned char bytes[KEY_BYTES];
};

/* Refuses a file that others can read or replace. Can block, as the file may lie on a shared file system. */
bool key_read(const struct key_source *source, struct key *key, struct distrust *why);

/* `answers` is the other end's credential, or empty. */
bool key_sign(const struct key *key, const char *claim, const char *answers, int64_t now_ns,
	      char credential[CREDENTIAL_BYTES], struct error *error);

/*
 * Whether it is fresh and makes just this claim. It must also be later than `*latest_ns`, which then becomes its
 * time: so none serves twice.
 */
bool key_proves(const struct key *key, const char *credential, const char *claim, const char *answers,
		int64_t now_ns, int64_t *latest_ns);

/* Whether it has the form of a key's, and not of munge's. */
bool key_is_kind_of(const char *credential);

/* On the wall clock, which nodes share. */
int64_t key_now_ns(void);
