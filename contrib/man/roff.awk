# Turns the manual's Markdown into a man page, so that building needs no converter. Takes page, version and date.
# It knows headings, paragraphs, lists, code and tables. A table becomes tagged paragraphs, which fit any terminal.

function replace(text, old, new,    at, done) {
	for (done = ""; (at = index(text, old)); text = substr(text, at + length(old)))
		done = done substr(text, 1, at - 1) new
	return done text
}

function escape(text) {
	text = replace(replace(text, "\\", "\\e"), "-", "\\-")
	return replace(replace(replace(text, "'", "\\(aq"), "~", "\\(ti"), "^", "\\(ha")
}

# A link keeps its words, and names the page that it leads to.
function unlink(text,    done, link, target) {
	for (done = ""; match(text, /\]\([^)]*\)/); text = substr(text, RSTART + RLENGTH)) {
		link = substr(text, 1, RSTART - 1)
		target = substr(text, RSTART + 2, RLENGTH - 3)
		sub(/#.*/, "", target)
		sub(/^\.\.\//, "", target)
		done = done without_opening(link) (target == "" ? "" : " (" target ")")
	}
	return done text
}

# Drops the last bracket that is not closed.
function without_opening(text,    at, depth) {
	for (at = length(text); at; at--)
		if ((depth += (substr(text, at, 1) == "[") - (substr(text, at, 1) == "]")) > 0)
			break
	return at ? substr(text, 1, at - 1) substr(text, at + 1) : text
}

function styled(text,    count, parts, i) {
	count = split(escape(unlink(text)), parts, /`|\*\*/)
	for (text = ""; i++ < count;)
		text = text (i % 2 ? parts[i] : "\\fB" parts[i] "\\fR")
	return text
}

function put(text) {
	print (text ~ /^\./ ? "\\&" : "") text
	after_heading = 0
}

function begin_paragraph() {
	if (!after_heading)
		print ".PP"
}

function end_block() {
	if (pending != "")
		put(styled(pending))
	if (block == "code")
		print ".EE\n.RE"
	pending = block = ""
}

function begin_code() {
	end_block()
	begin_paragraph()
	print ".RS 4\n.EX"
	block = "code"
}

function heading(macro, text) {
	end_block()
	gsub(/^#+ |[`"]/, "", text)
	print macro " " escape(macro == ".SH" ? toupper(text) : text)
	after_heading = 1
}

function split_row(row, cells,    count, i) {
	row = replace(row, "\\|", "\001")
	gsub(/^\| *| *\|$/, "", row)
	count = split(row, cells, / *\| */)
	while (i++ < count)
		cells[i] = replace(cells[i], "\001", "|")
	return count
}

function begin_table(row) {
	end_block()
	split_row(row, columns)
	if (columns[1] !~ /^(Argument|Code|File|Key|Option|Variable|What)?$/) {
		begin_paragraph()
		put(styled(columns[1] ":"))
	}
	block = "table"
}

function table_row(row,    cells, count, i, said) {
	count = split_row(row, cells)
	print ".TP"
	put(cells[1] == "" ? "\\&" : styled(cells[1]))
	for (i = 2; i <= count; i++) {
		if (cells[i] == "")
			continue
		if (said++)
			print ".br"
		put(styled((columns[i] ~ /^(Meaning|Effect)?$/ ? "" : columns[i] ": ") cells[i]))
	}
}

BEGIN {
	section = substr(page, length(page))
	# Keys and paths must not be hyphenated.
	print ".nr HY 0"
	printf ".TH %s %s %s \"fabric\\-check %s\"\n", escape(toupper(substr(page, 1, length(page) - 2))), section,
		date, version
	print ".nh\n.ad l"
}

/^```/ { if ((fenced = !fenced)) begin_code(); else end_block(); next }
fenced { put(escape($0)); next }
/^$/ { end_block(); next }
/^    / && (block == "" || block == "code") { if (block == "") begin_code(); put(escape(substr($0, 5))); next }
/^## / { heading(".SH", $0); next }
/^###+ / { heading(".SS", $0); next }
/^\|[-|: ]+$/ { next }
/^\|/ && block == "table" { table_row($0); next }
/^\|/ { begin_table($0); next }

/^(-|[0-9]+\.) / {
	end_block()
	print ".IP " ($1 == "-" ? "\\(bu 2" : $1 " 4")
	block = "text"
	sub(/^[^ ]+/, "")
}

{
	if (block != "text") {
		end_block()
		begin_paragraph()
	}
	block = "text"
	sub(/^ +/, "")
	pending = pending (pending == "" ? "" : " ") $0
}

END { end_block() }
