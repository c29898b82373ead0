/* The daemons that we rely on. */
#include "admin/doctor/doctor.h"
#include "peer/credential.h"
#include "util/child.h"
#include "util/file.h"

#define CLAIM "fabric-check doctor"

enum { MUNGE_MS = 5000 };

static void try_munge(void *socket, int out)
{
	char credential[CREDENTIAL_BYTES];
	struct error error = {""};

	if (credential_make(socket, CLAIM, credential, &error) && !credential_proves(socket, credential, CLAIM))
		TEXT_COPY(error.text, "munged refuses its own credential");
	file_write_all(out, &error, sizeof(error));
}

void check_munge(const struct doctor *doctor)
{
	const struct slurm_setup *setup = &doctor->slurm.setup;
	struct error error;

	if (!child_ask(try_munge, setup->munge_socket, MUNGE_MS, &error, sizeof(error)))
		TEXT_COPY(error.text, "munged does not answer");
	if (!error.text[0])
		doctor_note(doctor, VERDICT_PASS, NULL, "munged makes and accepts a credential");
	else if (setup->uses_munge)
		doctor_note(doctor, VERDICT_FAIL, "systemctl restart munge", "%s; Slurm needs it too", error.text);
	else
		doctor_note(doctor, VERDICT_PASS, NULL,
			    "is not needed under auth/slurm, but for a user's own pairs (%s)", error.text);
}

void check_controller(const struct doctor *doctor)
{
	if (installation_controller_answers())
		doctor_note(doctor, VERDICT_PASS, NULL, "slurmctld answers");
	else
		doctor_note(doctor, VERDICT_FAIL, "see what scontrol ping says",
			    "slurmctld does not answer, so no node can be drained or resumed");
}
