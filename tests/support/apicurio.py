"""Apicurio Registry on loopback, in memory, through its Confluent-compatible API."""

import subprocess
import tarfile
from contextlib import contextmanager

from moodstream.atomic import atomic_path
from support.prerequisites import ROOT
from support.waiting import find_free_port, is_listening, wait_until

VERSION = "2.3.1.Final"  # newer releases have no server archive that the build can fetch with Maven


def fetch_runner_jar():
    directory = ROOT / ".tools" / f"apicurio-{VERSION}"
    if not directory.exists():
        with atomic_path(directory) as partial_directory:
            artifact = f"io.apicurio:apicurio-registry-app:{VERSION}:tar.gz:all"
            options = [f"-Dartifact={artifact}", f"-DoutputDirectory={partial_directory}"]
            subprocess.run(["mvn", "-q", "-B", "dependency:copy", *options], check=True, cwd=partial_directory.parent)
            (archive_path,) = partial_directory.iterdir()
            with tarfile.open(archive_path) as archive:
                archive.extractall(partial_directory, filter="data")
            archive_path.unlink()
    return next(directory.glob("*-runner.jar"))


@contextmanager
def run_apicurio(directory):
    """Yields the registry's URL."""
    port, log_path = find_free_port(), directory / "apicurio.log"
    options = ["-Xmx400m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    options += ["-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={port}"]
    with log_path.open("wb") as log:
        process = subprocess.Popen(
            ["java", *options, "-jar", fetch_runner_jar()], stdout=log, stderr=log, cwd=directory
        )
    try:
        wait_until(lambda: process.poll() is not None or is_listening(port), "Apicurio Registry to start")
        assert process.poll() is None, log_path.read_text()
        yield f"http://127.0.0.1:{port}/apis/ccompat/v6"
    finally:
        process.kill()
        process.wait()
