"""Tests of what is shipped. They expect `make all static deb`, which scripts/test runs."""
import os
import subprocess

import pytest

from harness import BUILD, run


@pytest.fixture(scope="session")
def privileged():
    if os.geteuid() != 0:
        assert os.environ.get("CI") != "true", "CI must run these tests as root"
        pytest.skip("recording and chroot need root")


@pytest.fixture(scope="session")
def static():
    return BUILD / "offcpu-flame-static"


@pytest.fixture(scope="session")
def deb():
    version = run("--version").stdout.split()[1]
    (package,) = BUILD.glob(f"offcpu-flame_{version}_*.deb")
    return package


@pytest.fixture(scope="session")
def installed(deb, tmp_path_factory):
    """The package's /usr, unpacked outside the checkout."""
    root = tmp_path_factory.mktemp("installed")
    subprocess.run(["dpkg-deb", "--extract", deb, root], check=True)
    return root / "usr"
