/* What etc/unchecked leaves on a node whose slurmd lacks the plugin, or whose program does not start. */
#pragma once

/* Starts the node's Slurm Comment, and the cause follows. */
#define UNCHECKED_NOTICE "fabric-check: jobs run unchecked: "

/* What it prints where the plugin is the cause. */
#define UNCHECKED_NO_PLUGIN "slurmd has not loaded the plugin"

/* The subject and kind of a file in the state folder. */
#define UNCHECKED_FILE "unchecked", "why"
