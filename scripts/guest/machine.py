"""Boots a guest under software emulation, with no network, and runs one command in it."""
import re
import shlex
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from .debian import CHECKOUT, Failure, call
from .images import KERNELS, kernel_folder, make_initramfs, root_folder

EMULATORS = {
    "amd64": ["qemu-system-x86_64", "-machine", "q35", "-cpu", "Nehalem"],
    # QEMU's own algorithm for pointer authentication is many times faster than Arm's.
    "arm64": ["qemu-system-aarch64", "-machine", "virt,gic-version=3",
              "-cpu", "max,pauth-impdef=on,sve=off,sme=off"],
}
# A busy host makes the guest's timers look broken, so the checks on them are off.
KERNEL_ARGUMENTS = {
    "amd64": "console=ttyS0 no_timer_check tsc=reliable",
    "arm64": "console=ttyAMA0",
}
COMMON_ARGUMENTS = "quiet loglevel=5 panic=-1 oops=panic mitigations=off cryptomgr.notests"
SOURCES = ["setup.cfg", "tests", "examples", "scripts", "packaging"]
PRODUCTS = ["offcpu-flame", "offcpu-flame-static", "demo", "examples", "workloads"]
KERNEL_COMPLAINT = re.compile(
    r"^\[[ \d.]+\] (BUG: (?!workqueue lockup)|WARNING: CPU|Oops|int3: ).*", re.M)


@dataclass
class Guest:
    kernel: str
    cpus: int = 2
    memory: str = "2G"
    append: list[str] = field(default_factory=list)
    modules: list[str] = field(default_factory=list)
    copy: list[Path] = field(default_factory=list)
    disk: str | None = None
    out: Path | None = None
    build: Path | None = None
    console: Path | None = None
    timeout: float = 600

    @property
    def arch(self) -> str:
        return KERNELS[self.kernel].arch


def emulator(arch: str, cpus: int, memory: str) -> list[str]:
    return [*EMULATORS[arch], "-accel", "tcg", "-smp", str(cpus), "-m", memory, "-nodefaults",
            "-nic", "none", "-display", "none", "-no-reboot"]


def pack_files(guest: Guest, archive: Path) -> None:
    build = guest.build or CHECKOUT / ("build/arm64" if guest.arch == "arm64" else "build")
    files = {f"src/{name}": CHECKOUT / name for name in SOURCES}
    files |= {f"src/build/{name}": build / name for name in PRODUCTS}
    with tarfile.open(archive, "w") as tar:
        for name, path in files.items():
            if path.exists():
                tar.add(path, name)
        for path in guest.copy:
            tar.add(path.absolute())


def job_script(guest: Guest, command: list[str]) -> str:
    lines = [f"modprobe {shlex.join(module.split())} || exit 125" for module in guest.modules]
    return "\n".join([*lines, "cd /src", f"exec {shlex.join(command)}", ""])


def qemu_command(guest: Guest, command: list[str], work: Path, outputs: list[str]) -> list[str]:
    kernel = kernel_folder(guest.kernel)
    pack_files(guest, work / "files.tar")
    disks = [f"{root_folder(guest.arch)}/root.img,snapshot=on",
             f"{kernel}/modules.img,readonly=on", f"{work}/files.tar,readonly=on"]
    if guest.disk:
        call("truncate", "--size", guest.disk, work / "scratch.img")
        disks.append(f"{work}/scratch.img,cache=unsafe")
    words = emulator(guest.arch, guest.cpus, guest.memory) + [
        "-kernel", f"{kernel}/vmlinuz",
        "-initrd", str(make_initramfs(guest.kernel, job_script(guest, command), work)),
        "-append", " ".join([KERNEL_ARGUMENTS[guest.arch], COMMON_ARGUMENTS, *guest.append]),
        "-serial", f"file:{guest.console or work / 'console'}",
        "-device", "virtio-serial-pci,max_ports=5"]
    for number, disk in enumerate(disks):
        words += ["-drive", f"if=none,id=disk{number},format=raw,file={disk}",
                  "-device", f"virtio-blk-pci,drive=disk{number},num-queues=1"]
    for number, path in enumerate([*outputs, f"{work}/out.tar", f"{work}/status"], start=1):
        words += ["-chardev", f"file,id=port{number},path={path}",
                  "-device", f"virtserialport,chardev=port{number},nr={number}"]
    return words


def emulate(guest: Guest, command: list[str], work: Path) -> None:
    """QEMU opens its outputs by name, which would truncate a redirected stdout: cat relays them."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stdout, \
            subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=sys.stderr) as stderr:
        pipes = [relay.stdin.fileno() for relay in (stdout, stderr) if relay.stdin]
        words = qemu_command(guest, command, work, [f"/dev/fd/{pipe}" for pipe in pipes])
        # The emulator must not outlive us, however we end.
        subprocess.run(["setpriv", "--pdeathsig=KILL", *words], stdin=subprocess.DEVNULL,
                       pass_fds=pipes, timeout=guest.timeout)


def run(guest: Guest, command: list[str]) -> int:
    """Gives the command's exit status. A guest that hangs, or whose kernel complains, fails."""
    with tempfile.TemporaryDirectory(prefix="offcpu-flame-vm.") as folder:
        work = Path(folder)
        problem = "the guest stopped before the command ended"
        try:
            emulate(guest, command, work)
        except subprocess.TimeoutExpired:
            problem = f"no result after {guest.timeout:g} s (see --timeout)"
        console, status = (path.read_text(errors="replace") if path.exists() else ""
                           for path in (guest.console or work / "console", work / "status"))
        if complaint := KERNEL_COMPLAINT.search(console):
            raise Failure(f"the guest's kernel complained:\n{console[complaint.start():][:6000]}")
        if not status:
            raise Failure(f"{problem}; the end of its console:\n{console[-4000:]}")
        if guest.out:
            guest.out.mkdir(parents=True, exist_ok=True)
            call("tar", "-x", "--no-same-owner", "--no-overwrite-dir", "-f", work / "out.tar",
                 "-C", guest.out)
        return int(status)
