# shellcheck shell=bash
# Shared by the scripts in this folder.

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# Prints the comment at the head of the running script.
usage() {
	sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

as_root() {
	if [ "$(id -u)" -eq 0 ]; then
		"$@"
	else
		command -v sudo >/dev/null || die "this step needs root, and there is no sudo: $*"
		sudo "$@"
	fi
}

build() {
	make --no-print-directory -s -j"$(nproc)" "$@"
}
