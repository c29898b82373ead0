/* Where a port's cable ends, as last learnt while the link was up. What is not known is empty. */
#pragma once

struct cable {
	char switch_name[80]; /* as the switch or the site's map gives it: printable, but not to be trusted */
	char switch_id[32];   /* its GUID or chassis id, which tells two switches of one name apart */
	char switch_port[40];
};
