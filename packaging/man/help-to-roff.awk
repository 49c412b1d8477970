# Turns one --help text into roff: titles, options and prose; whatever is indented stays as it is.

function escaped(text) {
	gsub(/\\/, "\\\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	return "\\&" text
}

function verbatim(on) {
	if (on != in_verbatim)
		print on ? ".EX" : ".EE"
	in_verbatim = on
}

/^[A-Z][^:]*:$/ {
	verbatim(0)
	print ".SS " substr($0, 1, length($0) - 1)
	in_options = 0
	next
}

match($0, /^(  -., |      )--[^ ]+( [^ ]+)?/) {
	option = substr($0, 1, RLENGTH)
	$0 = substr($0, RLENGTH + 1)
	sub(/^ +/, "", option)
	verbatim(0)
	print ".TP\n\\fB" escaped(option) "\\fR"
	in_options = 1
	if ($0 == "")
		next
}

/^$/ {
	verbatim(0)
	in_options = 0
	paragraph = 1
	next
}

{
	if (paragraph && !in_options)
		print ".PP"
	paragraph = 0
	if (in_options)
		sub(/^ +/, "")
	verbatim(/^( |[Uu]sage:)/ ? 1 : 0)
	print escaped($0)
}

END { verbatim(0) }
