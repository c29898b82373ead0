# Judges a soak's timeline, by the definitions in docs/soak.md. A line is TIME EVENT NODE ...

BEGIN {
	FOREVER = 2 ^ 40
	START_AND_RECORD_S = 5
	MOST_CONTROLLER_S = 45
	MOST_POLICY_WAIT_S = 5
	LAUNCH_S = 2
	DEFERRED_LAUNCH_S = 11
	HEALTH_CHECK_S = 60
	MOST_DETAILS = 200
	MOST_REQUEUES = 20
	BUCKET_S = 10
	DEAD = "port-down|cable-loss"
	COUNTS = split("healthy nodes drained,jobs harmed,jobs run twice,jobs wrongly let onto a failed node," \
		"prologs past their deadline,foreign reasons touched,processes or files left behind," \
		"exclusions left behind,nodes left drained,posts or delays left to undo", count_name, ",")
	DRAINED = 1; HARMED = 2; TWICE = 3; ON_FAILED = 4; LATE = 5; TOUCHED = 6; LEFT = 7; EXCLUDED = 8; STUCK = 9
	TO_UNDO = 10
	# These fail no run.
	OUTCOMES = split("harmed: srun cancelled for a new fault,harmed: delayed into another fault," \
		"saved from a dead port,failed on a dead port,cancelled before a dead port," \
		"let onto a failed node by the rules", outcome_name, ",")
	CANCELLED = 1; DELAYED = 2; SAVED = 3; DIED = 4; TURNED_AWAY = 5; LET_ON = 6
	FAULTS = split("port-down cable-loss budget-spent probe-hang probe-crash policy-torn policy-stalled run-full " \
		"records-full cancel requeue foreign slurmctld slurmd munged head-munged watch", fault_name, " ")
	# What the node's log must show as well, for a fault to have hit.
	symptom["port-down"] = "port-down"
	symptom["cable-loss"] = "peer-transfer"
	symptom["budget-spent"] = "budget is spent"
	symptom["probe-hang"] = "probe-timeout"
	symptom["probe-crash"] = "lost its probe"
	symptom["policy-stalled"] = ": policy[: ]"
	symptom["run-full"] = "/run/fabric-check.*No space"
	symptom["records-full"] = "/var/lib/fabric-check.*No space"
}

function rest(from,    text, i) {
	for (i = from; i <= NF; i++)
		text = text (i > from ? " " : "") $i
	return text
}

function count(what, text, is_slurms) {
	is_slurms = is_slurms || (plugin == "off" && (what == HARMED || what == TWICE))
	counted[what, is_slurms]++
	if (++detail_count[is_slurms] <= MOST_DETAILS)
		details[is_slurms] = details[is_slurms] sprintf("  %s%s: %s\n", is_slurms ? "by Slurm itself, " : "",
			count_name[what], text)
}

function outcome(what, text) {
	outcomes[what]++
	if (what <= DELAYED)
		allowed_harm = allowed_harm sprintf("  %s: %s\n", outcome_name[what], text)
}

# Slurm has drained the node as it ran this job's epilog with no prolog before it. Either may be logged first.
function note_lost_prolog(job) {
	lost_its_prolog[job] = last_prolog[job] + 0
	is_for_lost_prolog[slurms_drain[node]] = 1
}

{ now = $1 + 0; node = $3 }

$2 == "rules" {
	for (i = 4; i <= NF; i++)
		rule[(node == "all" ? "" : node SUBSEP) substr($i, 1, index($i, "=") - 1)] = substr($i, index($i, "=") + 1)
	# The node then leaves the budget to watch.
	if (rule["by"] == "watch")
		symptom["budget-spent"] = "port-down"
}
$2 == "release" { skips_prologs = $NF ~ /^22\./ }

# A fault may be in force from "coming" to "off", and surely is from "on" to "lifting".
$2 == "fault" && $5 == "coming" {
	open_fault[node, $4] = ++faults
	f_node[faults] = node; f_name[faults] = $4
	at[faults, "on"] = at[faults, "lifting"] = at[faults, "off"] = FOREVER
}
$2 == "fault" { at[open_fault[node, $4], $5] = now }
{ last_time = now; if (NR == 1) first_time = now }

# A run of a prolog, an epilog or a health check. It holds its job from when it is caught.
$2 == "caught" { caught[node, $5] = now }
$2 == "begin" {
	open_run[node, $4, $5] = ++runs
	r_node[runs] = node; r_hook[runs] = $4; r_job[runs] = $5; r_begin[runs] = now; r_end[runs] = FOREVER
	r_held[runs] = $4 == "prolog" && caught[node, $5] ? caught[node, $5] : now
	delete caught[node, $5]
	if ($4 == "epilog" && !prolog_of[node, $5]) {
		bare_epilog_at[node, $5] = now
		if (drained_by_slurm_at[node] > now - LAUNCH_S)
			note_lost_prolog($5)
	}
	if ($4 == "prolog" && (node, $5) in started_unchecked)
		overtook_prolog[started_unchecked[node, $5], node] = 1
	delete started_unchecked[node, $5]
	delete prolog_of[node, $5]
}
$2 == "begin" && $4 == "prolog" {
	prolog_of[node, $5] = latest_prolog[node, $5] = last_prolog[$5] = runs
	placed_on[$5] = placed_on[$5] " " node
}
$2 == "end" { r_end[open_run[node, $4, $5]] = now }
$2 == "ran" { ran_program[open_run[node, $4, $5]] = 1; sees_program = 1 }
$2 == "sent" { has_sent[open_run[node, $4, $5]] = 1; was_link_tested[$5] = 1 }
$2 == "watch" && $4 == "incident" && $6 ~ /^begins/ { incidents++ }
$2 == "watch" && $6 == "drained:" { drains_by_watch++ }
$2 == "watch" && $4 == "gave" { given_back += $6 }
$2 == "spent" { processor_s = $4 }
$2 == "refused" { refusals++ }
$2 == "noted" { j_note[$4] = rest(5) }
$2 == "said" && $4 == "job" {
	said[node, $5 + 0] = said[node, $5 + 0] " " rest(6)
	if ($6 ~ /^n[0-9]:$/ && $6 != node ":")
		said[substr($6, 1, 2), $5 + 0] = said[substr($6, 1, 2), $5 + 0] " " rest(6)
}
$2 == "said" && $4 == "job" && /the job is (cancelled|held)/ { we_ended[$5 + 0] = 1 }
# In a full check the first node speaks for the one that failed, which the line names.
$2 == "said" && $4 == "job" && /the job is (requeued|cancelled|held)/ {
	job = $5 + 0
	stopped_in[latest_prolog[node, job]] = 1
	if (!(job in first_stop))
		first_stop[job] = latest_prolog[$6 ~ /^n[0-9]:$/ ? substr($6, 1, 2) : node, job]
	if (/the job is requeued/)
		we_requeued_at[job] = r_begin[latest_prolog[node, job]]
}
$2 == "said" && /now excludes the node/ { exclusions++ }
$2 == "missed" && !($4 in first_start && missed_at[$4] > first_start_at[$4] - LAUNCH_S) { missed_at[$4] = now }
$2 == "allocated" { allocated_at[$4] = now; placed_on[$4] = placed_on[$4] " " expand($5) }
$2 == "stale" && !($4 in first_start) {
	stale_at[$4] = now
	stale_after[$4] = last_prolog[$4] + 0
	# The order for this start's prolog never arrived.
	if (allocated_at[$4] > r_end[stale_after[$4]] + 0)
		unheard_at[$4] = allocated_at[$4]
}
# The controller looks at a launch that it has put off only so often, and may then send it for a start that is over.
$2 == "revoked" && $4 in stale_at && now < missed_at[$4] + DEFERRED_LAUNCH_S { got_stale_launch[$4] = 1 }
$2 == "resumed" { resumes++ }

$2 == "start" {
	s_time[++starts] = now; s_job[starts] = $4; s_restart[starts] = $5; s_nodes[starts] = expand($7)
	for (i = split(s_nodes[starts], names, " "); i > 0; i--)
		if (!(s_prolog[starts, names[i]] = prolog_of[names[i], $4]))
			started_unchecked[names[i], $4] = starts
	if (($4, $6) in has_started || ($4 in first_start && first_start[$4] != $5))
		ran_twice[$4] = 1
	has_started[$4, $6] = 1
	if (!($4 in first_start)) {
		first_start[$4] = $5
		first_start_at[$4] = now
		first_start_index[$4] = starts
	}
	last_start_at[$4] = now
}
$2 == "dead" && !($4 in died_at) { died_at[$4] = now; died_on[$4] = node }

$2 == "submitted" { owed[$4] += $5; submitted_at[$4] = $6; submissions += $5; demands[$4] = rest(7) " " }
$2 == "cancelling" { is_cancelled[$4] = 1 }
$2 == "stopped" { f_job[open_fault[node, $5]] = $4; at[open_fault[node, $5], "struck"] = now }
# A job that has no end is not ended by the harness's clearing up.
$2 == "job" && !($4 in j_end && j_end[$4] == 0) {
	owed[$5] -= !($4 in j_name)
	j_name[$4] = $5; j_state[$4] = $6; j_end[$4] = $7; j_nodes[$4] = $8
}

# The admin's own two lines in the controller's log are the last until the admin lifts the drain.
$2 == "foreign" { foreign[node] = rest(4); foreign_lines[node] = 0 }
$2 == "fault" && $4 == "foreign" && $5 == "lifting" { foreign[node] = "" }
$2 == "reason" && rest(4) == foreign[node] { foreign_lines[node] = 1; next }
$2 == "state" && foreign_lines[node] == 1 && $4 ~ /^DRAIN/ { foreign_lines[node] = 2; next }
($2 == "reason" || $2 == "state") && foreign[node] != "" && foreign_lines[node] {
	count(TOUCHED, node " had '" foreign[node] "', and got the " $2 " " rest(4))
}
$2 == "still" && rest(4) != foreign[node] { count(TOUCHED, node " had '" foreign[node] "', and has '" rest(4) "'") }
$2 == "reason" && rest(4) == "by Slurm" {
	drained_by_slurm_at[node] = now
	slurms_drain[node] = drains + 1
	for (key in bare_epilog_at)
		if (split(key, names, SUBSEP) && names[1] == node && bare_epilog_at[key] > now - LAUNCH_S)
			note_lost_prolog(names[2])
}
$2 == "reason" { d_time[++drains] = now; d_node[drains] = node; d_reason[drains] = rest(4) }

$2 == "left" && !(rest(4) in is_left) { is_left[rest(4)] = 1; count(LEFT, node ": " rest(4)) }
$2 == "unconfirmed" { unconfirmed_at[node ": " $5] = $4 }
$2 == "marked" { count(EXCLUDED, node " still has a mark for job " $4) }
$2 == "excludes" {
	for (i = split(expand($5), names, " "); i > 0; i--)
		if (!asked("-x", $4, names[i]))
			count(EXCLUDED, "job " $4 " still excludes " names[i])
}
$2 == "stuck" { count(STUCK, node ": " rest(4)) }
$2 == "undo" && rest(4) == "Nothing to undo." { has_asked_undo = 1; next }
$2 == "undo" || $2 == "post" { count(TO_UNDO, node ": " rest(4)) }

function asked(option, job, where) { return demands[j_name[job]] ~ option " [^ ]*" where }

# "n[1-2,4]" becomes "n1 n2 n4".
function expand(list,    parts, ends, i, j, text) {
	if (list !~ /[0-9]/)
		return ""
	gsub(/[][n]/, "", list)
	for (i = split(list, parts, ","); i > 0; i--)
		for (j = ends[split(parts[i], ends, "-")]; j >= ends[1] + 0; j--)
			text = "n" j " " text
	return text
}

function min(a, b) { return a < b ? a : b }
function max(a, b) { return a > b ? a : b }

function strikes(f, where) { return f_node[f] == "all" || index(where, f_node[f]) }

function bucket(time) { return int((max(first_time, min(time, last_time)) - first_time) / BUCKET_S) }

function index_faults(    f, b) {
	for (f = 1; f <= faults; f++)
		for (b = bucket(at[f, "coming"]); b <= bucket(at[f, "off"]); b++)
			faults_in[b] = faults_in[b] " " f
}

# Makes the faults that may have been in force between two times, and a few more, the keys of `near`.
function find_faults(from, to, near,    b, i, list) {
	for (b = bucket(from); b <= bucket(to); b++)
		for (i = split(faults_in[b], list, " "); i > 0; i--)
			near[list[i]]
}

# For how many seconds between two times such faults may have been in force on one of these nodes.
function overlap(names, where, from, to,    f, near, seconds) {
	find_faults(from, to, near)
	for (f in near)
		if (strikes(f, where) && f_name[f] ~ names)
			seconds += max(0, min(to, at[f, "off"]) - max(from, at[f, "coming"]))
	return seconds + 0
}

function kills_port_of(f, where) { return f_node[f] == where && f_name[f] ~ DEAD }

# The fault, if there is one.
function was_dead_throughout(where, from, to,    f, near) {
	find_faults(from, from, near)
	for (f in near)
		if (kills_port_of(f, where) && at[f, "on"] <= from && at[f, "lifting"] >= to)
			return f + 0
	return 0
}

# Only a test between nodes can see a cable, or that it is mended.
function can_see(r, f) { return f_name[f] != "cable-loss" || (r_hook[r] == "prolog" && j_name[r_job[r]] ~ /wide|full/) }

function meets(r, f) {
	return kills_port_of(f, r_node[r]) && at[f, "coming"] < r_end[r] && at[f, "off"] > r_begin[r] && can_see(r, f)
}

function met_dead_port(r,    f, near) {
	find_faults(r_begin[r], r_end[r], near)
	for (f in near)
		if (meets(r, f))
			return 1
	return 0
}

# For each dead port, the checks that met it.
function index_checks(    r, f, near) {
	for (r = 1; r <= runs; r++) {
		split("", near)
		find_faults(r_begin[r], r_end[r], near)
		for (f in near)
			if (meets(r, f))
				checks_of[f, ++check_count[f]] = r
	}
}

# The end of the first check after `r` that could see the repair.
function seen_mended_at(f, r,    later, first) {
	first = FOREVER
	for (later = r + 1; later <= runs && r_begin[later] < first; later++)
		if (r_node[later] == r_node[r] && r_begin[later] >= max(at[f, "off"], r_end[r]) && r_hook[later] != "epilog" &&
		    (f_name[f] != "cable-loss" || later in has_sent))
			first = min(first, r_end[later])
	return first
}

# Watch drains later than the check, but must not once the node could tell it of the repair.
function is_drain_due(d,    job, f, i, r) {
	if (d_reason[d] !~ /^fabric: .* \((job [0-9]+|health check)\)$/)
		return 0
	job = d_reason[d]
	gsub(/.*\(|job |\)/, "", job)
	for (f = 1; f <= faults; f++) {
		for (i = 1; f_node[f] == d_node[d] && i <= check_count[f]; i++) {
			r = checks_of[f, i]
			if (job == (r_hook[r] == "health" ? "health check" : r_job[r]) && r_begin[r] <= d_time[d] + 1 &&
			    d_time[d] <= (rule["by"] == "watch" ? seen_mended_at(f, r) : r_end[r]) + 1)
				return 1
		}
	}
	return 0
}

# Slurm drains a node for a hook that fails, and the witness sees the end of none that does.
function has_failed_hook(where,    r) {
	for (r = 1; r <= runs; r++)
		if (r_node[r] == where && r_hook[r] != "health" && r_end[r] == FOREVER)
			return 1
	return 0
}

function judge_drains(    d, mark) {
	for (mark in unconfirmed_at)
		if (!overlap("slurmctld|slurmd|munged", substr(mark, 1, 2), unconfirmed_at[mark] - LAUNCH_S, unconfirmed_at[mark] + LAUNCH_S))
			count(LEFT, mark)
	for (d = 1; d <= drains; d++)
		if (!is_drain_due(d))
			count(DRAINED, d_node[d] ": " d_reason[d], skips_prologs && is_for_lost_prolog[d] && !has_failed_hook(d_node[d]))
}

# Another check may have met this fault on the node before this one ended; or, if `surely`, did before it began.
function was_known(r, surely,    f, near, i, other) {
	if (overlap("run-full", r_node[r], r_begin[r] - LAUNCH_S, r_end[r]))
		return !surely
	find_faults(r_begin[r], r_end[r], near)
	for (f in near) {
		for (i = 1; meets(r, f) && i <= check_count[f]; i++) {
			other = checks_of[f, i]
			if (other == r || r_hook[other] == "epilog")
				continue
			if (surely && f_name[f] == "port-down" && r_hook[other] == "prolog" && r_begin[other] >= at[f, "on"] &&
			    r_end[other] < r_begin[r])
				return 1
			if (!surely && r_begin[other] < r_end[r] && r_end[other] != FOREVER)
				return 1
		}
	}
	return 0
}

# It takes two healthy partners of the node's group, which came in time. A check that another fault upsets fails open.
function can_blame_cable(s, r,    names, i, other, partners, from, to) {
	from = r_begin[r] - LAUNCH_S; to = r_end[r]
	for (i = split(s_nodes[s], names, " "); i > 0; i--) {
		other = s_prolog[s, names[i]]
		partners += other && other != r && rule[names[i], "group"] == rule[r_node[r], "group"] &&
			max(r_begin[r] - r_begin[other], r_begin[other] - r_begin[r]) < rule["meet_s"] / 2 &&
			!overlap(DEAD "|probe|policy|munged|slurmd", names[i], from, to)
	}
	return partners >= 2
}

# By the tables of docs/reference/rules.md, and not by what the prolog gave as its reason.
function may_run_on_failed(s, r, is_cable,    job, name) {
	job = s_job[s]
	name = j_name[job]
	if (is_cable && !can_blame_cable(s, r))
		return 1
	if (name ~ /no-requeue/ || asked("-w", job, r_node[r]) || (rule[r_node[r], "use"] == "job" && s_nodes[s] !~ / n/))
		return 1
	if (overlap("slurmctld|munged", s_nodes[s], r_begin[r], r_end[r]) &&
	    r_end[r] - r_begin[r] >= min(MOST_CONTROLLER_S, rule["batch_start_s"]) / 2)
		return 1
	if (name ~ /srun/)
		return rule["rails"] > 1 || was_known(r)
	if (rule["rails"] > 1)
		return was_known(r)
	if (is_cable)
		return s_restart[s] >= MOST_REQUEUES
	return job in first_stop && r_end[r] - r_begin[first_stop[job]] >= rule["least_wait_s"] - 1
}

function judge_start_on_failed(s, where, is_cable,    r, job) {
	r = s_prolog[s, where]
	job = s_job[s]
	if (plugin == "off" || (r && may_run_on_failed(s, r, is_cable))) {
		if (!(job in is_let_on))
			outcome(LET_ON)
		is_let_on[job] = 1
	} else if (!(job in is_on_failed)) {
		is_on_failed[job] = 1
		count(ON_FAILED, "job " job ", " j_name[job] ", with " where (r ? "" : ", where no prolog ran"),
			skips_prologs && !r && s_restart[s] > 0 && !overtook_prolog[s, where])
	}
}

function judge_starts(    s, i, names, r, f) {
	for (s = 1; s <= starts; s++) {
		for (i = split(s_nodes[s], names, " "); i > 0; i--) {
			r = s_prolog[s, names[i]]
			f = was_dead_throughout(names[i], r ? r_begin[r] : s_time[s], r ? min(r_end[r], s_time[s]) : s_time[s])
			if (f)
				judge_start_on_failed(s, names[i], f_name[f] == "cable-loss")
		}
	}
}

# The link test then becomes a full check: for a cable that is lossy, or has not passed since it was.
function has_suspect_cable(r,    f) {
	for (f = 1; f <= faults; f++)
		if (f_name[f] == "cable-loss" && strikes(f, placed_on[r_job[r]]) && at[f, "coming"] < r_end[r] &&
		    check_count[f] && seen_mended_at(f, checks_of[f, 1]) > r_begin[r])
			return 1
	return 0
}

function seconds_allowed(r,    allowed) {
	if (r_hook[r] == "health")
		return HEALTH_CHECK_S
	allowed = rule["quick_s"] + START_AND_RECORD_S
	if (r_hook[r] == "prolog" && j_name[r_job[r]] ~ /full/)
		allowed += rule["quick_s"] + rule["full_s"]
	else if (r_hook[r] == "prolog" && j_name[r_job[r]] ~ /wide/)
		allowed += rule["meet_s"] + (has_suspect_cable(r) ? rule["full_s"] : 0)
	allowed += min(MOST_CONTROLLER_S, overlap("slurmctld|munged", r_node[r] expand(j_nodes[r_job[r]]), r_begin[r], r_end[r]))
	if (overlap("policy", r_node[r], r_begin[r] - LAUNCH_S, r_end[r]))
		allowed += MOST_POLICY_WAIT_S
	# Slurm may end a job that waits for longer.
	return r_hook[r] == "prolog" && !(r in stopped_in) ? min(allowed, rule["batch_start_s"] + 0) : allowed
}

# A health check ends unseen with the slurmd that is stopped under it.
function judge_runs(    r, took) {
	for (r = 1; r <= runs; r++) {
		took = r_end[r] - r_begin[r]
		if (r_hook[r] == "prolog") {
			prologs++
			longest = max(longest, took)
			had_cause[r_job[r]] += met_dead_port(r)
			skips += sees_program && !(r in ran_program)
		}
		if (took > rule["quick_s"] + 0 && took > seconds_allowed(r) && (r_end[r] != FOREVER || r_hook[r] != "health"))
			count(LATE, sprintf("%s %d on %s, %s of %.1f s", r_hook[r], r_job[r], r_node[r],
				r_end[r] == FOREVER ? "no end" : sprintf("%.1f", took), seconds_allowed(r)))
	}
}

function met_outage(job, from, to) {
	return overlap("slurmctld|slurmd|munged", expand(j_nodes[job]) placed_on[job], from - LAUNCH_S, to + LAUNCH_S) > 0
}

# How much sooner the job's last launch would have been without our prologs.
function prolog_seconds(job,    names, i, r, last_begin, last_end) {
	for (i = split(expand(j_nodes[job]), names, " "); i > 0; i--) {
		if ((r = latest_prolog[names[i], job]) && r_end[r] != FOREVER) {
			last_begin = max(last_begin, r_begin[r])
			last_end = max(last_end, r_end[r])
		}
	}
	return last_end - last_begin
}

# A daemon was away as the job was launched, had that been `sooner`; or, if it never was, while it waited.
function launch_met_outage(job, sooner,    r) {
	r = last_prolog[job]
	if (!r)
		return met_outage(job, submitted_at[j_name[job]], j_end[job] + 0 ? j_end[job] : FOREVER)
	return met_outage(job, r_held[r], max(r_begin[r], max(r_end[r], last_start_at[job]) - sooner))
}

# Not by the restart of slurmd that freed it.
function stall_met_outage(job, until_end,    r, before) {
	r = stale_after[job]
	before = stale_at[job] - 2 * LAUNCH_S
	if (job in unheard_at)
		return met_outage(job, unheard_at[job], unheard_at[job])
	if (!r)
		return met_outage(job, submitted_at[j_name[job]], before)
	return met_outage(job, r_held[r], min(until_end ? r_end[r] : r_begin[r], before))
}

# Slurm requeued the start that ran, and not we: it missed the job after an outage.
function was_rerun_by_slurm(job,    s, names, i, r) {
	s = first_start_index[job]
	for (i = split(s_nodes[s], names, " "); i > 0; i--)
		if ((r = s_prolog[s, names[i]]) in stopped_in)
			return 0
	return met_outage(job, missed_at[job] && r ? r_held[r] : s_time[s], s_time[s])
}

function how_it_ran_twice(job) {
	if (!missed_at[job])
		return ""
	return missed_at[job] < first_start_at[job] + LAUNCH_S ? "; Slurm launched and requeued it at once" : "; Slurm lost its end"
}

# Had we not stopped it, it would have needed a node's only port while that was surely down.
function was_doomed(job,    r) {
	if (!(job in first_stop) || j_name[job] !~ /^fabric/ || rule["rails"] > 1)
		return 0
	r = first_stop[job]
	return was_dead_throughout(r_node[r], r_begin[r], r_begin[r] + LAUNCH_S)
}

# The one harm that the rules allow on purpose.
function may_cancel(job,    r) {
	r = first_stop[job]
	return j_name[job] ~ /srun/ && j_state[job] == "CANCELLED" && !(job in first_start) && rule["rails"] == 1 &&
		r && met_dead_port(r) && !was_known(r, 1) && !asked("-w", job, r_node[r])
}

function judge_cancelled_by_us(job, text) {
	if (!may_cancel(job))
		count(HARMED, text)
	else
		outcome(was_doomed(job) ? TURNED_AWAY : CANCELLED, text)
}

function judge_death(job, text,    when, would_die) {
	when = died_at[job]
	if (rule["rails"] > 1 || !overlap(DEAD, died_on[job], when - LAUNCH_S, when))
		return count(HARMED, text ", with a live port on " died_on[job])
	if (job in first_stop)
		would_die = was_doomed(job)
	else
		would_die = overlap(DEAD, died_on[job], when - prolog_seconds(job) - LAUNCH_S, when - prolog_seconds(job))
	outcome(would_die ? DIED : DELAYED, text)
}

function was_stopped_by(job, time) { return job in first_stop && r_begin[first_stop[job]] <= time }

# An outage is Slurm's loss only where the job would have met it without us.
function judge_loss(job, text, lost_at, met_anyway, met) {
	if (met_anyway && !was_stopped_by(job, lost_at))
		count(HARMED, text, 1)
	else if (met && was_doomed(job))
		count(HARMED, text ", and would have met a dead port", 1)
	else if (met)
		outcome(DELAYED, text)
	else
		count(HARMED, text)
}

function judge_hang(job, text) {
	judge_loss(job, text, stale_at[job], stall_met_outage(job), stall_met_outage(job, 1))
}

function judge_unfinished(job, text) {
	text = text (job in first_start ? "" : " and never started") (j_note[job] ~ /fabric-check/ ? "; " j_note[job] : "")
	if (we_ended[job] || j_note[job] ~ /fabric-check: (cancelled|held): /)
		judge_cancelled_by_us(job, text)
	else if (job in died_at && j_state[job] == "FAILED")
		judge_death(job, text)
	else if (skips_prologs && job in lost_its_prolog && lost_its_prolog[job] == last_prolog[job] + 0)
		count(HARMED, text, !(job in first_stop))
	else if (job in got_stale_launch)
		judge_hang(job, text ", for the launch of a start that had hung")
	else if (j_state[job] == "PENDING")
		count(HARMED, text)
	else
		judge_loss(job, text, FOREVER, launch_met_outage(job, prolog_seconds(job)), launch_met_outage(job, 0))
}

function judge_job(job,    text) {
	text = "job " job ", " j_name[job] ", is " j_state[job]
	if (job in we_requeued_at && !had_cause[job])
		count(HARMED, text ", and was requeued with no port down")
	if (job in first_stop && job in first_start)
		longest_delay = max(longest_delay, first_start_at[job] - r_begin[first_stop[job]])
	if (job in first_start) {
		started++
		started_wide += j_name[job] ~ /wide|full/
	}
	link_tests += job in was_link_tested && j_name[job] !~ /full/
	if (job in ran_twice)
		count(TWICE, text how_it_ran_twice(job), was_rerun_by_slurm(job))
	if (job in is_cancelled) {
		if (j_state[job] !~ /CANCELLED|COMPLETED|FAILED/ || (job in first_start && was_cancelled_in_prolog[job]))
			count(TWICE, text ", though it was cancelled")
	} else if (job in first_start && j_state[job] == "COMPLETED") {
		completed++
		if (was_doomed(job))
			outcome(SAVED)
		if (job in stale_at)
			judge_hang(job, text ", but only after it hung at launch")
	} else {
		lost[j_name[job] ~ /^fabric/]++
		judge_unfinished(job, text)
	}
}

function judge_jobs(    job, name) {
	for (job in j_name)
		judge_job(job)
	for (name in owed) {
		if (owed[name] <= 0)
			continue
		lost[name ~ /^fabric/] += owed[name]
		count(HARMED, name " is unknown to Slurm", name ~ /srun/ && met_outage(0, submitted_at[name], submitted_at[name]))
	}
}

function hits(f, r) {
	if (r_hook[r] != "prolog" || !strikes(f, r_node[r]))
		return 0
	if (f_name[f] ~ /cancel|requeue/)
		return r_job[r] == f_job[f] && r_held[r] <= at[f, "struck"] && at[f, "struck"] <= r_end[r]
	return r_held[r] <= at[f, "lifting"] && r_end[r] >= at[f, "on"] &&
		(plugin == "off" || !(f_name[f] in symptom) || said[r_node[r], r_job[r]] ~ symptom[f_name[f]])
}

function count_hits(    f, r, near) {
	for (f = 1; f <= faults; f++)
		injected[f_name[f]]++
	for (r = 1; r <= runs; r++) {
		split("", near)
		if (r_hook[r] == "prolog")
			find_faults(r_held[r], r_end[r], near)
		for (f in near) {
			if (!hits(f, r))
				continue
			if (!((f_name[f], r_job[r]) in was_hit))
				hit[f_name[f]]++
			was_hit[f_name[f], r_job[r]] = 1
			if (f_name[f] == "cancel")
				was_cancelled_in_prolog[r_job[r]] = 1
		}
	}
}

function keep(label, value) { printf "%s\t%d\n", label, value >rows }

# Returns whether it falls short.
function row(label, value, least) {
	keep(label, value)
	printf "%-48s %6d%s\n", label, value, value < least + 0 ? "  want " least " or more" : ""
	return value < least + 0
}

# A run of all faults must show each part of the product at work.
function report_work(    is_whole, must, short) {
	is_whole = rule["least_starts"] > 0
	must = is_whole && plugin == "on"
	short += row("jobs", submissions)
	short += row("jobs started", started, rule["least_starts"])
	short += row("jobs started on several nodes", started_wide, is_whole)
	short += row("jobs completed", completed)
	short += row("jobs cancelled by their owner", length(is_cancelled))
	short += row("jobs lost that use the fabric", lost[1])
	short += row("jobs lost that never use it", lost[0])
	short += row("faults", faults)
	short += row("prologs", prologs)
	short += row("prologs that skipped the program", skips, must && sees_program)
	short += row("jobs with a link test", link_tests, must)
	short += row("drains, the admin's aside", drains, must)
	short += row("drains by watch", drains_by_watch, must && rule["by"] == "watch")
	short += row("incidents that watch reported", incidents, must)
	short += row("jobs that watch gave back", given_back)
	short += row("failed nodes left in service by a spent budget", refusals, must)
	short += row("resumes by the health check", resumes)
	short += row("jobs requeued by us", length(we_requeued_at))
	short += row("exclusions by the nodes", exclusions)
	short += row("times that undo found nothing", has_asked_undo, must)
	row("seconds", last_time - first_time)
	row("processor seconds", processor_s)
	printf "The longest prolog took %.1f s, and our longest delay of a job %.0f s\n", longest, longest_delay
	return short
}

function report(    i, name, missed, failed) {
	failed = report_work()
	printf "%-16s %8s %8s\n", "fault", "injected", "jobs hit"
	for (i = 1; i <= FAULTS; i++) {
		name = fault_name[i]
		if (name !~ wanted && !injected[name])
			continue
		missed = name ~ wanted && !hit[name]
		printf "%-16s %8d %8d%s\n", name, injected[name], hit[name], missed ? "  never hit" : ""
		failed += missed
	}
	for (i = 1; i <= OUTCOMES; i++)
		row(outcome_name[i], outcomes[i])
	printf "%-48s %6s %16s\n", "", "count", "by Slurm itself"
	for (i = 1; i <= COUNTS; i++) {
		printf "%-48s %6d %16d\n", count_name[i], counted[i, 0], counted[i, 1]
		keep(count_name[i], counted[i, 0])
		if (i <= ON_FAILED)
			keep(count_name[i] ", by Slurm itself", counted[i, 1])
		failed += counted[i, 0]
	}
	printf "%s%s%s", details[0], allowed_harm, details[1]
	return failed > 0
}

END {
	index_faults()
	index_checks()
	count_hits()
	judge_drains()
	judge_starts()
	judge_runs()
	judge_jobs()
	exit report()
}
