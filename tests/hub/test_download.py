"""`moodstream download` against a loopback server. The publishers' hosts are never contacted."""

import hashlib
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO

import pytest

from moodstream.bundle.files import compute_checksum
from moodstream.cli import main
from moodstream_build.datasets.definitions import DATASETS
from moodstream_build.datasets.files import MissingDataError
from moodstream_build.download import sources
from moodstream_build.download.sources import read_public_datasets

CONTENT = bytes(range(256)) * 1000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class RequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers["Range"]))
        if self.path not in server.files:
            return self.send_error(404)
        content = server.files[self.path]
        etag = f'"{hashlib.sha256(content).hexdigest()}"'
        is_partial = server.supports_ranges and self.headers["If-Range"] == etag
        start = int(self.headers["Range"].removeprefix("bytes=")[:-1]) if is_partial else 0
        self.send_response(206 if is_partial else 200)
        self.send_header("Content-Type", "text/html" if content.startswith(b"<html") else "application/octet-stream")
        self.send_header("Content-Length", str(len(content) - start))
        self.send_header("ETag", etag)
        self.end_headers()
        return self.wfile.write(content[start:][: server.max_response_bytes])

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler) as server:
        server.files, server.requests = {"/files/train.csv": CONTENT}, []
        server.supports_ranges, server.max_response_bytes = True, None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def output_directory(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def run_download(server, output_directory, tmp_path, monkeypatch, capsys):
    """Returns the exit status and the output. `plain` is verified; `zipped` has reference checksums."""
    server.files["/set.zip"] = create_zip({"set/GOLD/dev.txt": CONTENT, "set/dev.txt": b"ids", "../outside": b"x"})
    url = f"http://127.0.0.1:{server.server_port}"
    (tmp_path / "sources.toml").write_text(f"""
        [plain]
        terms = "CC BY 4.0."
        [[plain.sources]]
        url = "{url}/files/"
        is_verified = true
        files."plain/train.csv".sha256 = "{SHA256}"
        [zipped]
        terms = "Do not redistribute."
        [[zipped.sources]]
        url = "{url}/set.zip"
        files."zipped/dev.tsv" = {{ name = "GOLD/dev.txt", sha256 = "{SHA256}" }}
        [published]
        terms = "None."
        [[published.sources]]
        url = "{url}/set.zip"
        archive_md5 = "{hashlib.md5(server.files["/set.zip"]).hexdigest()}"
        files."published/dev.txt".name = "GOLD/dev.txt"
        [manual]
        terms = "Ask the authors."
        manual_step = "Save it in manual/."
    """)
    monkeypatch.setattr(sources, "SOURCES_PATH", tmp_path / "sources.toml")

    def run(*arguments):
        return main(["download", "--out", str(output_directory), *arguments]), "".join(capsys.readouterr())

    return run


def create_zip(members):
    stream = BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def read_files(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() for path in directory.rglob("*") if path.is_file()
    }


def test_downloads_each_set_once_and_shows_terms_and_manual_steps(run_download, server, output_directory):
    status, output = run_download()
    assert status == 0
    paths = ("plain/train.csv", "zipped/dev.tsv", "published/dev.txt")
    assert read_files(output_directory) == dict.fromkeys(paths, CONTENT)
    assert all(text in output for text in ("CC BY 4.0.", "Do not redistribute.", "Save it in manual/."))
    assert "warning" not in output
    server.requests.clear()
    assert (run_download()[0], server.requests) == (0, [])


def test_a_dry_run_sends_no_request(run_download, server, output_directory):
    status, output = run_download("--dry-run")
    assert (status, server.requests, output_directory.exists()) == (0, [], False)
    assert "/set.zip" in output


def test_an_interrupted_download_resumes_in_the_next_run(run_download, server, output_directory):
    server.max_response_bytes = 50_000
    status, output = run_download("plain")
    assert (status, (output_directory / "plain/train.csv").exists()) == (2, False)
    assert "150,000 of 256,000 bytes" in output
    assert run_download("plain")[0] == 0
    assert [byte_range for _, byte_range in server.requests] == [None, *(f"bytes={n * 50_000}-" for n in range(1, 6))]
    assert read_files(output_directory) == {"plain/train.csv": CONTENT}


@pytest.mark.parametrize("supports_ranges", [True, False])
def test_a_partial_file_of_other_content_is_discarded(run_download, server, output_directory, supports_ranges):
    server.files["/files/train.csv"], server.max_response_bytes = CONTENT[::-1], 1000
    assert run_download("plain")[0] == 2
    server.files["/files/train.csv"], server.max_response_bytes, server.supports_ranges = CONTENT, None, supports_ranges
    assert run_download("plain")[0] == 0
    assert read_files(output_directory) == {"plain/train.csv": CONTENT}


@pytest.mark.parametrize(
    ("name", "path", "content", "expected_message"),
    [
        ("plain", "/files/train.csv", b"altered", "has SHA-256"),
        ("plain", "/files/train.csv", b"<html>Sign in</html>", "web page"),
        ("zipped", "/set.zip", b"no archive", "not a valid zip"),
        ("zipped", "/set.zip", create_zip({"other.txt": b""}), "0 members named GOLD/dev.txt"),
        ("published", "/set.zip", create_zip({"GOLD/dev.txt": b"altered"}), "has MD5"),
    ],
    ids=["checksum", "html", "not-zip", "member", "archive-checksum"],
)
def test_a_wrong_response_leaves_no_file(run_download, server, output_directory, name, path, content, expected_message):
    server.files[path] = content
    status, output = run_download(name)
    assert (status, read_files(output_directory)) == (2, {})
    assert expected_message in output


def test_one_failure_does_not_stop_the_other_sets(run_download, server, output_directory):
    del server.files["/files/train.csv"]
    status, output = run_download()
    assert (status, (output_directory / "zipped/dev.tsv").exists()) == (2, True)
    assert "HTTP 404" in output


def test_a_file_that_differs_from_its_reference_checksum_is_kept_with_a_warning(run_download, server, output_directory):
    server.files["/set.zip"] = create_zip({"GOLD/dev.txt": b"revised"})
    status, output = run_download("zipped")
    assert (status, read_files(output_directory)) == (0, {"zipped/dev.tsv": b"revised"})
    assert "warning: zipped/dev.tsv differs" in output


def test_an_existing_file_is_never_overwritten(run_download, output_directory):
    (output_directory / "plain").mkdir(parents=True)
    (output_directory / "plain/train.csv").write_bytes(b"edited")
    status, output = run_download("plain")
    assert (status, read_files(output_directory)) == (2, {"plain/train.csv": b"edited"})
    assert "plain/train.csv" in output


def test_an_unknown_name_lists_the_choices(run_download):
    status, output = run_download("absent")
    assert status == 2
    assert "plain, zipped" in output


def list_source_files():
    return [file for dataset in read_public_datasets().values() for source in dataset.sources for file in source.files]


def test_every_source_uses_https_and_verified_ones_have_checksums():
    for dataset in read_public_datasets().values():
        assert bool(dataset.sources) != bool(dataset.manual_step)
        for source in dataset.sources:
            assert source.url.startswith("https://")
            assert not source.is_verified or all(file.sha256 for file in source.files)


def test_the_readers_find_every_downloaded_set(data, tmp_path):
    for file in list_source_files():
        assert file.sha256 in (None, compute_checksum(data / file.path))
        (tmp_path / file.path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file.path).symlink_to(data / file.path)
    missing_names = set()
    for name, dataset in DATASETS.items():
        for split in dataset.splits:
            try:
                assert dataset.read(tmp_path, split)
            except MissingDataError:
                missing_names.add(name)
    assert missing_names == {"sb10k", "potts", "deft2017", "target-dong"}
