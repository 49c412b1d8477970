#!/bin/bash
# Usage: scripts/provision.sh [--deb FILE] [--sysctl]
# Makes a Debian machine a lab: offcpu-flame, its examples, and the classic tools to compare with.
# A second run changes nothing.
#   --deb FILE  install this package instead of building one from the source tree
#   --sysctl    also let ordinary users run perf and see kernel names; not for a shared server
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"
source_tree=$(realpath "$(dirname "$0")/..")

SYSCTL_FILE=/etc/sysctl.d/60-offcpu-flame-lab.conf
SYSCTLS='kernel.perf_event_paranoid = 1
kernel.kptr_restrict = 0'

# The build goes elsewhere, since the tree may be a folder shared with another system.
build_package() {
	"$source_tree/scripts/setup" build deb
	build -C "$source_tree" O="$work" deb
	deb=$(echo "$work"/offcpu-flame_*.deb)
}

is_installed() {
	dpkg-deb --info "$deb" md5sums | (cd / && md5sum --check --status 2>/dev/null)
}

install_package() {
	if is_installed; then
		echo "offcpu-flame is up to date"
	else
		as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --reinstall \
			--no-install-recommends --allow-downgrades -o DPkg::Lock::Timeout=600 \
			-o Dpkg::Use-Pty=0 "$deb"
	fi
}

set_sysctls() {
	if [ "$(cat $SYSCTL_FILE 2>/dev/null)" != "$SYSCTLS" ]; then
		echo "$SYSCTLS" | as_root tee $SYSCTL_FILE >/dev/null
	fi
	as_root /sbin/sysctl --quiet --load $SYSCTL_FILE
}

deb='' sysctl=false
while [ $# -gt 0 ]; do
	case $1 in
	--deb) deb=$(realpath -e "${2:?--deb needs a FILE}") && shift || exit ;;
	--sysctl) sysctl=true ;;
	-h | --help) usage && exit ;;
	*) usage >&2 && exit 2 ;;
	esac
	shift
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
"$source_tree/scripts/setup" lab
[ -n "$deb" ] || build_package
install_package
if $sysctl; then
	set_sysctls
fi
echo "Ready. The exercises are in /usr/share/doc/offcpu-flame/docs/lab.md"
