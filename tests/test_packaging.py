"""The built wheel is complete, and works away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = ["sigil_sh", "pty/sigil_pty", "agent/sigil_agent", "ledger/sigil_ledger"]


def uv(*arguments):
    program = shutil.which("uv") or shutil.which("uv", path=ROOT / ".tools/bin")
    assert program, "uv is missing; scripts/test installs it"
    # Setting up the checkout has usually cached all that is needed.
    if subprocess.run([program, "--offline", *arguments], capture_output=True).returncode:
        subprocess.run([program, *arguments], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--wheel", "--python", sys.executable, "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_four_packages_and_nothing_else(wheel):
    sources = {
        str(path.relative_to((ROOT / package).parent))
        for package in PACKAGES
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and path.name != ".DS_Store"
    }
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == sources
    assert any(name.startswith("sigil_pty/") and "zsh" in name for name in packed)


def test_an_installed_wheel_runs_outside_the_checkout(wheel, tmp_path):
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    uv("pip", "install", "--python", tmp_path / "venv/bin/python", wheel)

    def sigil(*arguments):
        return subprocess.check_output(
            [tmp_path / "venv/bin/sigil", *arguments],
            cwd=tmp_path,
            env={"HOME": str(tmp_path), "PATH": os.environ["PATH"]},
            stdin=subprocess.DEVNULL,
            text=True,
        )

    assert sigil("--version") == f"sigil {wheel.name.split('-')[1]}\n"
    assert sigil("sh", "-c", "echo hi") == "hi\n"
