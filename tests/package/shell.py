"""Runs other programs for the packaging tests."""
import subprocess


def sh(*command, status=0, **kwargs):
    kwargs.setdefault("timeout", 900)
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **kwargs)
    assert status is None or done.returncode == status, done.stdout[-4000:] + done.stderr[-4000:]
    return done


def chrooted(root, *namespaces):
    """The start of a command that runs in root, with /proc and /sys mounted for it alone."""
    for name in "proc", "sys":
        (root / name).mkdir(exist_ok=True)
    script = 'mount -t proc proc "$0/proc" && mount -t sysfs -o ro sys "$0/sys" && ' \
             'exec /usr/sbin/chroot "$0" "$@"'
    return ["unshare", "--mount", *namespaces, "sh", "-c", script, root]


def container(root):
    """The same with process IDs of its own, so that nothing outlives the command."""
    return chrooted(root, "--pid", "--fork", "--kill-child")
