"""`moodstream fetch`, which the chart's init container runs."""

import shutil
import tarfile
import tempfile
from argparse import Namespace
from pathlib import Path
from urllib.request import urlopen

from moodstream.atomic import atomic_path
from moodstream.bundle.files import MANIFEST_FILE, compute_checksum
from moodstream.bundle.manifest import read_manifest
from moodstream.errors import BundleError

_TIMEOUT_SECONDS = 60


def run(arguments: Namespace) -> int:
    output_directory: Path = arguments.out
    if not output_directory.exists():  # an init container runs again when its node restarts
        with (
            atomic_path(output_directory) as temporary_path,
            tempfile.TemporaryDirectory(dir=output_directory.parent) as scratch_directory,
        ):
            _download_bundle(arguments.url, arguments.sha256, Path(scratch_directory)).rename(temporary_path)
        action = "fetched"
    else:
        action = "kept"
    print(f"{action} bundle {read_manifest(output_directory).digest} in {output_directory}")
    return 0


def _download_bundle(url: str, sha256: str, scratch_directory: Path) -> Path:
    archive, extracted_directory = scratch_directory / "archive", scratch_directory / "unpacked"
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response, archive.open("wb") as file:
            shutil.copyfileobj(response, file)
    except (OSError, ValueError) as error:
        # The message omits the URL, which may contain a signature.
        raise BundleError(
            f"can't download the bundle: {error if isinstance(error, OSError) else 'the URL is not valid'}"
        ) from None
    if (actual_sha256 := compute_checksum(archive)) != sha256.lower():
        raise BundleError(f"the download's SHA-256 is {actual_sha256}, not {sha256}")
    try:
        with tarfile.open(archive) as tar:
            tar.extractall(extracted_directory, filter="data")
    except tarfile.TarError as error:
        raise BundleError(f"the download is not a safe tar file: {type(error).__name__}") from None
    manifest_paths = [*extracted_directory.glob(MANIFEST_FILE), *extracted_directory.glob(f"*/{MANIFEST_FILE}")]
    if len(manifest_paths) != 1:
        raise BundleError(f"the download holds {len(manifest_paths)} bundles, not one")
    read_manifest(manifest_paths[0].parent)
    return manifest_paths[0].parent
