"""The package as users install it, outside the checkout."""

import shutil
import subprocess
import sys

import pytest

from support.prerequisites import ROOT, require_program
from support.stream import parse_records, run_moodstream


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree's package, committed to a repository of its own."""
    directory = tmp_path_factory.mktemp("repository")
    for name in ("stream", "model_build"):
        shutil.copytree(ROOT / name, directory / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore", ".gitattributes"):
        shutil.copy(ROOT / name, directory)
    git = [require_program("git"), "-C", directory, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "test"]):
        subprocess.run([*git, *command], check=True)
    return directory


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_a_base_install(repository, tmp_path, monkeypatch, source):
    uv = require_program("uv")
    monkeypatch.chdir(tmp_path)
    package = f"git+{repository.as_uri()}"
    if source == "wheel":
        subprocess.run(
            [uv, "build", "-q", "--wheel", "--python", sys.executable, "-o", tmp_path, repository], check=True
        )
        (package,) = tmp_path.glob("*.whl")
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, "venv"], check=True)
    subprocess.run([uv, "pip", "install", "-q", "--python", "venv", package], check=True)
    command = [tmp_path / "venv/bin/moodstream"]

    demo = run_moodstream("demo", command=command)
    assert demo.returncode == 0, demo.stderr
    assert len(parse_records(demo.stdout)) == 30
    assert list(tmp_path.glob("venv/lib/*/site-packages/torch*")) == []
    assert (
        b'pip install ".[build]"' in run_moodstream("build", "compact", "--data=a", "--out=b", command=command).stderr
    )
