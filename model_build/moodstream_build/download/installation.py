"""Downloads a source's files, verifies them, and moves them into the directory of data sets."""

import hashlib
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.progress import Progress

from moodstream.atomic import atomic_path
from moodstream.bundle.files import compute_checksum
from moodstream_build.download.sources import Source, SourceFile
from moodstream_build.download.transfer import DownloadError, download_url

PARTIAL_DIRECTORY_NAME = ".partial-downloads"


def install_source(source: Source, output_directory: Path, progress: Progress) -> list[str]:
    """Never overwrites a file. Returns the paths of unverified files that differ from their reference checksums."""
    partial_directory = output_directory / PARTIAL_DIRECTORY_NAME
    if missing_files := [file for file in source.files if not (output_directory / file.path).exists()]:
        fetch_files = _extract_files if source.is_archive else _download_files
        for file, path in fetch_files(source, missing_files, partial_directory, progress):
            if source.is_verified and (actual := compute_checksum(path)) != file.sha256:
                path.unlink()
                raise DownloadError(f"{file.name} from {source.url} has SHA-256 {actual}, not {file.sha256}")
            with atomic_path(output_directory / file.path) as temporary_path:
                shutil.move(path, temporary_path)
    differing_paths = [
        file.path
        for file in source.files
        if file.sha256 and compute_checksum(output_directory / file.path) != file.sha256
    ]
    if differing_paths and source.is_verified:
        raise DownloadError(f"existing files fail their checksums; delete them and retry: {', '.join(differing_paths)}")
    return differing_paths


def _download_files(
    source: Source, files: Sequence[SourceFile], partial_directory: Path, progress: Progress
) -> Iterator[tuple[SourceFile, Path]]:
    for file in files:
        yield file, download_url(source.url + file.name, partial_directory, progress)


def _extract_files(
    source: Source, files: Sequence[SourceFile], partial_directory: Path, progress: Progress
) -> Iterator[tuple[SourceFile, Path]]:
    """Only listed members are read, and no output path is derived from the archive."""
    archive_path = download_url(source.url, partial_directory, progress)
    member_path = archive_path.with_suffix(".member")
    try:
        if source.archive_md5:
            actual = hashlib.md5(archive_path.read_bytes(), usedforsecurity=False).hexdigest()
            if actual != source.archive_md5:
                raise DownloadError(f"{source.url} has MD5 {actual}, not {source.archive_md5}")
        with zipfile.ZipFile(archive_path) as archive:
            for file in files:
                names = [name for name in archive.namelist() if f"/{name}".endswith(f"/{file.name}")]
                if len(names) != 1:
                    raise DownloadError(f"{source.url} has {len(names)} members named {file.name}; expected 1")
                with archive.open(names[0]) as member, member_path.open("wb") as output:
                    shutil.copyfileobj(member, output)
                yield file, member_path
    except zipfile.BadZipFile as error:
        raise DownloadError(f"{source.url} is not a valid zip archive: {error}") from None
    finally:
        archive_path.unlink()
        member_path.unlink(missing_ok=True)
