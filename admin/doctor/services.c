/* The daemons that we rely on. */
#include "admin/doctor/doctor.h"
#include "controller/config.h"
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

void examine_munge(const struct patient *patient)
{
	struct slurm_setup setup = config_read(NULL);
	struct error error = {"munged does not answer"};

	child_ask(try_munge, setup.munge_socket, MUNGE_MS, &error, sizeof(error));
	if (!error.text[0])
		doctor_note(patient, VERDICT_PASS, NULL, "munged makes and accepts a credential");
	else
		doctor_note(patient, patient->slurm.uses_munge ? VERDICT_FAIL : VERDICT_WARN,
			    "systemctl restart munge", "%s; %s", error.text,
			    patient->slurm.uses_munge ? "Slurm needs it too" : "only the full check needs it");
}

void examine_controller(const struct patient *patient)
{
	if (installation_controller_answers())
		doctor_note(patient, VERDICT_PASS, NULL, "slurmctld answers");
	else
		doctor_note(patient, VERDICT_FAIL, "see what scontrol ping says",
			    "slurmctld does not answer, so no node can be drained or resumed");
}
