"""Resumable HTTP downloads."""

import hashlib
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from rich.progress import Progress, TaskID

from moodstream.errors import MoodstreamError

_TIMEOUT_SECONDS = 60
_MAX_ATTEMPTS = 3
_CHUNK_BYTES = 1 << 16


class DownloadError(MoodstreamError):
    pass


def download_url(url: str, partial_directory: Path, progress: Progress) -> Path:
    """Returns a file in `partial_directory`, which the caller moves or deletes. An interrupted download resumes."""
    partial_directory.mkdir(parents=True, exist_ok=True)
    path = partial_directory / hashlib.sha256(url.encode()).hexdigest()[:16]
    validator_path = path.with_suffix(".validator")
    task = progress.add_task(url.partition("?")[0].rpartition("/")[2], total=None)
    try:
        for _ in range(_MAX_ATTEMPTS):
            try:
                _transfer_remaining_bytes(url, path, validator_path, progress, task)
            except HTTPError as error:
                error.close()
                cause = f"HTTP {error.code}"
                if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                    path.unlink(missing_ok=True)
                elif error.code < HTTPStatus.INTERNAL_SERVER_ERROR:
                    break
            except (OSError, HTTPException) as error:
                cause = str(error)
            else:
                validator_path.unlink()
                return path
    finally:
        progress.remove_task(task)
    raise DownloadError(f"can't download {url}: {cause}")


def _transfer_remaining_bytes(url: str, path: Path, validator_path: Path, progress: Progress, task: TaskID) -> None:
    """`If-Range` makes the server send the whole file if it has changed since the first part was saved."""
    headers = {"User-Agent": "moodstream"}
    if path.exists() and validator_path.exists() and (validator := validator_path.read_text("utf-8")):
        headers |= {"Range": f"bytes={path.stat().st_size}-", "If-Range": validator}
    with urlopen(Request(url, headers=headers), timeout=_TIMEOUT_SECONDS) as response:
        if response.headers.get_content_type() == "text/html":
            raise DownloadError(f"{url} returned a web page instead of a data file")
        with path.open("ab" if response.status == HTTPStatus.PARTIAL_CONTENT else "wb") as file:
            validator_path.write_text(response.headers["ETag"] or response.headers["Last-Modified"] or "", "utf-8")
            expected_size = None if response.length is None else file.tell() + response.length
            progress.update(task, total=expected_size, completed=file.tell())
            while chunk := response.read(_CHUNK_BYTES):
                progress.advance(task, file.write(chunk))
            if expected_size not in (None, file.tell()):
                raise ConnectionError(f"the connection closed after {file.tell():,} of {expected_size:,} bytes")
