"""The Dockerfile's install steps, outside Docker."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from moodstream.cli.parser import build_parser
from support.prerequisites import ROOT, require_program
from support.stream import parse_records, run_moodstream

DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()


def install_target(target, tmp_path):
    """Runs install.sh with only the files that the Dockerfile copies."""
    source = tmp_path / "source"
    source.mkdir()
    for line in re.findall(r"^COPY (?!--from)(.+)$", DOCKERFILE, re.MULTILINE):
        *names, destination = line.split()
        for name in names:
            assert f"!{name}\n" in (ROOT / ".dockerignore").read_text()
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / destination)
    assert f"./install.sh {target} /opt/moodstream" in DOCKERFILE
    directories = [Path(require_program("uv")).parent, Path(sys.executable).resolve().parent, os.environ["PATH"]]
    search_path = os.pathsep.join(map(str, directories))
    subprocess.run(
        ["./install.sh", target, tmp_path / "image"], cwd=source, env=os.environ | {"PATH": search_path}, check=True
    )
    shutil.rmtree(source)
    return tmp_path / "image"


def test_the_cpu_target_scores_and_has_no_torch(tmp_path):
    image = install_target("cpu", tmp_path)
    assert (
        parse_records(run_moodstream("score", stdin=b"so happy", command=[image / "bin/moodstream"]).stdout)[0][
            "sentiment"
        ]["label"]
        == "positive"
    )
    assert list(image.glob("lib/*/site-packages/torch*")) == []


def test_the_build_target_has_the_training_libraries_and_gensim(tmp_path):
    image = install_target("build", tmp_path)
    assert subprocess.run([image / "bin/python", "-c", "import moodstream_build.builds"]).returncode == 0
    assert subprocess.run([image / "gensim/bin/python", "-c", "import gensim.models"]).returncode == 0
    shutil.rmtree(image)


@pytest.mark.parametrize("name", ["topics", "worker", "feeder", "kafka", "prometheus", "grafana"])
def test_compose_binds_to_loopback_and_names_existing_files_and_flags(name):
    service = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"][name]
    assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
    for volume in service.get("volumes", []):
        assert (ROOT / "deploy" / re.search(r"\.\.?/[^:}]+", volume)[0]).exists()
    if "build" in service:
        assert build_parser().parse_args(service.get("command", ["worker"])).brokers
