"""A guest's kernel, initramfs and disks, and the sysroot for cross-builds."""
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from .cache import cached
from .debian import CHECKOUT, call, first_dependency, read_list, unpack

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Kernel:
    arch: str
    meta_package: str


KERNELS = {
    "6.1": Kernel("amd64", "linux-image-cloud-amd64"),
    "6.12": Kernel("amd64", "linux-image-6.12-cloud-amd64"),
    "6.1-rt": Kernel("amd64", "linux-image-rt-amd64"),
    "6.12-rt": Kernel("amd64", "linux-image-6.12-rt-amd64"),
    "6.1-arm64": Kernel("arm64", "linux-image-cloud-arm64"),
    "6.12-arm64": Kernel("arm64", "linux-image-6.12-cloud-arm64"),
}

# What the initramfs needs to reach the disks and the output ports, unless it is built in.
BOOT_MODULES = ["virtio_pci", "virtio_blk", "virtio_console", "crc32c_generic", "ext4"]
UNUSED_MODULES = ["*/kernel/sound", "*/drivers/gpu", "*/drivers/media", "*/drivers/net"]
# Links that maintainer scripts would have made.
ALTERNATIVES = {"awk": "mawk", "cc": "gcc", "c++": "g++"}


def make_disk(tree: Path, image: Path) -> None:
    """Turns the tree into an ext4 image. The image is sparse, so its free space costs nothing."""
    call("mke2fs", "-q", "-t", "ext4", "-O", "^has_journal", "-E", "lazy_itable_init=0",
         "-d", tree, image, "4G")
    shutil.rmtree(tree)


def root_folder(arch: str) -> Path:
    """Holds root.img, a small Debian with a compiler and pytest, and a static busybox."""
    packages = read_list(HERE / "packages.txt")

    def make(folder: Path) -> None:
        tree = folder / "tree"
        unpack(arch, packages, tree, exclude=["*/lto1", "*/lto-dump*", "*/lib?*san.a"])
        for name, target in ALTERNATIVES.items():
            (tree / "usr/bin" / name).symlink_to(target)
        for name in "passwd", "group":
            shutil.copy(tree / f"usr/share/base-passwd/{name}.master", tree / "etc" / name)
        (tree / "etc/hosts").write_text("127.0.0.1 localhost\n")
        # Compiling Python's modules under emulation would add many seconds to each run.
        call("/usr/bin/python3", "-m", "compileall", "-qq", "-j0", "-s", tree, "-p", "/",
             "--invalidation-mode=unchecked-hash", *tree.glob("usr/lib/python3*"))
        shutil.copy(tree / "bin/busybox", folder)
        make_disk(tree, folder / "root.img")

    return cached(f"root-{arch}", (packages, ALTERNATIVES), make)


def copy_boot_modules(tree: Path, release: str, folder: Path) -> None:
    """Numbers the files, so that loading them in order meets their dependencies."""
    steps = call("modprobe", "--all", "--show-depends", "--config=/dev/null", "--dirname", tree,
                 "--set-version", release, *BOOT_MODULES).splitlines()
    paths = dict.fromkeys(Path(step.split()[1]) for step in steps if step.startswith("insmod"))
    folder.mkdir()
    for number, path in enumerate(paths):
        copy = shutil.copy(path, folder / f"{number:02}-{path.name}")
        if path.suffix == ".xz":
            call("unxz", copy)


def kernel_folder(name: str) -> Path:
    """Holds vmlinuz, its config, modules.img, and boot-modules/ for the initramfs."""
    kernel = KERNELS[name]

    def make(folder: Path) -> None:
        tree = folder / "tree"
        package = first_dependency(kernel.arch, kernel.meta_package)
        unpack(kernel.arch, [package], tree, dependencies=False, exclude=UNUSED_MODULES)
        release = package.removeprefix("linux-image-")
        for file in "vmlinuz", "config":
            (tree / f"boot/{file}-{release}").rename(folder / file)
        call("depmod", "--basedir", tree, release)
        copy_boot_modules(tree, release, folder / "boot-modules")
        make_disk(tree / "usr/lib/modules", folder / "modules.img")
        shutil.rmtree(tree)

    return cached(f"linux-{name}", (kernel, BOOT_MODULES, UNUSED_MODULES), make)


def make_initramfs(kernel_name: str, job: str, work: Path) -> Path:
    tree = work / "initramfs"
    shutil.copytree(kernel_folder(kernel_name) / "boot-modules", tree / "modules")
    shutil.copy(root_folder(KERNELS[kernel_name].arch) / "busybox", tree)
    shutil.copy(HERE / "init", tree)
    shutil.copy(HERE / "main.sh", tree)
    (tree / "job.sh").write_text(job)
    names = "".join(f"{path.relative_to(tree)}\n" for path in sorted(tree.rglob("*")))
    call("cpio", "--create", "--format=newc", "--owner=0:0", "-O", work / "initramfs.cpio",
         cwd=tree, stdin=names)
    return work / "initramfs.cpio"


def sysroot(arch: str) -> Path:
    """Headers and libraries of everything that the build links."""
    packages = [name for name in read_list(CHECKOUT / "scripts/packages/build.txt")
                if name.endswith("-dev")] + ["libcmocka-dev", "libgcc-12-dev"]

    def make(tree: Path) -> None:
        unpack(arch, packages, tree)
        # An absolute link would lead to the host's library.
        for link in tree.glob("usr/lib/*/*.so"):
            if link.is_symlink() and link.readlink().is_absolute():
                target = (tree / link.readlink().relative_to("/")).resolve()
                link.unlink()
                link.symlink_to(os.path.relpath(target, link.parent.resolve()))

    return cached(f"sysroot-{arch}", packages, make)
