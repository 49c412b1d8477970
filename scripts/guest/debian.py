"""Unpacks Debian packages of any architecture without installing anything on the host."""
import functools
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from .cache import CACHE, locked

CHECKOUT = Path(__file__).resolve().parents[2]


class Failure(Exception):
    """Carries a message for the user."""


def call(*command: object, cwd: Path | None = None, stdin: str = "") -> str:
    """Runs a tool and gives its output. Some are in sbin, which an ordinary user's PATH lacks."""
    words = [str(word) for word in command]
    environment = {**os.environ, "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
    try:
        done = subprocess.run(words, cwd=cwd, env=environment, input=stdin, text=True,
                              capture_output=True)
    except FileNotFoundError:
        raise Failure(f"{words[0]} is missing: run scripts/setup vm") from None
    if done.returncode:
        raise Failure(f"{words[0]} failed: {done.stderr.strip()}")
    return done.stdout


def read_list(path: Path) -> list[str]:
    return path.read_text().split()


@functools.cache
def private_apt(arch: str) -> list[str]:
    """An apt-get command with fresh lists of its own, for which nothing is installed."""
    state = CACHE / f"apt-{arch}"
    (state / "lists/partial").mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    (state / "sources.list").write_text(call(CHECKOUT / "scripts/mirrors"))
    settings = {
        "APT::Architecture": arch, "APT::Architectures": arch, "APT::Sandbox::User": "root",
        "Dir::State": state, "Dir::State::status": state / "status", "Dir::Cache": state,
        "Dir::Etc::SourceList": state / "sources.list", "Dir::Etc::SourceParts": "-",
        "Acquire::Languages": "none", "Acquire::Retries": 3, "Debug::NoLocking": 1,
    }
    # The host's hooks look after the host's lists and archives, so they must not run.
    (state / "apt.conf").write_text("#clear APT::Update;\n#clear DPkg;\n")
    command = ["apt-get", "-qq", "-c", str(state / "apt.conf")]
    command += [f"-o{key}={value}" for key, value in settings.items()]
    call(*command, "update")
    return command


@contextmanager
def downloaded(arch: str, packages: Sequence[str], dependencies: bool) -> Iterator[list[Path]]:
    with tempfile.TemporaryDirectory() as folder:
        with locked(f"apt-{arch}"):
            apt = private_apt(arch)
            if dependencies:
                call(*apt, f"-oDir::Cache::Archives={folder}", "install", "--download-only",
                     "--no-install-recommends", *packages)
            else:
                call(*apt, "download", *packages, cwd=Path(folder))
        yield sorted(Path(folder).glob("*.deb"))


def first_dependency(arch: str, package: str) -> str:
    """What a meta-package stands for today."""
    with downloaded(arch, [package], dependencies=False) as (archive,):
        return call("dpkg-deb", "--field", archive, "Depends").split()[0].rstrip(",")


def unpack(arch: str, packages: Sequence[str], root: Path, dependencies: bool = True,
           exclude: Sequence[str] = ()) -> None:
    """Lays the packages' files out under root. No maintainer script runs."""
    for name in "bin", "sbin", "lib", "lib64":
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    patterns = ["./usr/share/doc/*", "./usr/share/man/*", "./usr/share/locale/*", *exclude]

    def extract(archive: Path) -> None:
        call("bash", "-o", "pipefail", "-c", 'dpkg-deb --fsys-tarfile "$0" | tar -x "$@"', archive,
             "--keep-directory-symlink", "-C", root, *(f"--exclude={path}" for path in patterns))

    with downloaded(arch, packages, dependencies) as archives:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(extract, archives))
