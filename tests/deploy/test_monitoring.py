"""The chart's container as a real process, scraped by a real Prometheus."""

import functools
import hashlib
import json
import math
import os
import shutil
import subprocess
import sys
import threading
import urllib.parse
import urllib.request
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from moodstream.bundle.files import DEFAULT_BUNDLE_DIRECTORY
from support.broker import PASSWORD, USER
from support.kubernetes import CHART, build_container_environment, get_values_flag, render_chart, run_server
from support.prerequisites import ROOT, require_program
from support.stream import Worker, encode_post, run_moodstream
from support.waiting import find_free_port, is_listening, wait_until

VARIABLES = {
    "$namespace": "compose",
    "$job": "moodstream",
    "$lang": ".*",
    "$term": ".*",
    "$__rate_interval": "5m",
    "$__range": "1h",
}
SEARCH_PATH = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"} | {
    name: value for name, value in os.environ.items() if name == "PYTHONPATH"
}


@pytest.fixture
def bundle_download(tmp_path):
    archive = Path(
        shutil.make_archive(
            tmp_path / "site/bundle", "tar", DEFAULT_BUNDLE_DIRECTORY.parent, DEFAULT_BUNDLE_DIRECTORY.name
        )
    )
    with HTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=archive.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {
            "url": f"http://127.0.0.1:{server.server_port}/{archive.name}",
            "sha256": hashlib.sha256(archive.read_bytes()).hexdigest(),
        }
        server.shutdown()


def query_prometheus(port, endpoint, **query):
    with urllib.request.urlopen(
        f"http://127.0.0.1:{port}/api/v1/{endpoint}?{urllib.parse.urlencode(query)}"
    ) as response:
        return json.load(response)["data"]


def substitute_variables(query):
    return functools.reduce(lambda text, pair: text.replace(*pair), VARIABLES.items(), query)


def test_the_rendered_pod_scores_and_every_dashboard_query_has_data(stream, broker, tmp_path, bundle_download):
    kafka = {
        "brokers": broker.get_address("SASL"),
        "group": stream.group,
        "inputTopic": stream.input,
        "outputTopic": stream.output,
        "deadLetterTopic": stream.dead_letter,
    }
    (tmp_path / "values.json").write_text(
        json.dumps({"kafka": kafka, "model": bundle_download, "worker": {"trackFile": "rail=train|#railway\n"}})
    )
    objects = render_chart(get_values_flag("secured"), f"--values={tmp_path}/values.json")
    files = {"ca.crt": "ca.pem", "tls.crt": "client.pem", "tls.key": "client.key"}
    secrets = {
        "kafka-tls": {key: (broker.directory / name).read_text() for key, name in files.items()},
        "kafka-login": {"username": USER, "password": PASSWORD},
    }
    pod = objects["Deployment", "moodstream"]["spec"]["template"]["spec"]
    (fetch,), (container,) = pod["initContainers"], pod["containers"]
    stream.create().allow_worker()

    subprocess.run(
        fetch["command"],
        env=build_container_environment(fetch, pod, objects, secrets, tmp_path / "pod") | SEARCH_PATH,
        check=True,
    )
    variables, port = (
        build_container_environment(container, pod, objects, secrets, tmp_path / "pod") | SEARCH_PATH,
        find_free_port(),
    )
    assert (variables["MOODSTREAM_HTTP_HOST"], variables["MOODSTREAM_HTTP_PORT"]) == (
        "0.0.0.0",
        str(container["ports"][0]["containerPort"]),
    )
    loopback_variables = {"MOODSTREAM_HTTP_HOST": "127.0.0.1", "MOODSTREAM_HTTP_PORT": str(port)}
    stream.workers.append(
        worker := Worker(container["command"], tmp_path / "worker.log", variables | loopback_variables, port)
    )
    worker.wait_until_ready()
    assert [
        worker.get(container[f"{probe}Probe"]["httpGet"]["path"])[0] for probe in ("startup", "readiness", "liveness")
    ] == [200] * 3

    config = (
        (ROOT / "deploy/prometheus.yaml").read_text().replace("worker:9464", f"127.0.0.1:{port}").replace("5s", "1s")
    )
    (tmp_path / "prometheus.yaml").write_text(config)
    shutil.copytree(CHART / "alerts", tmp_path / "alerts")
    prometheus_port = find_free_port()
    flags = {
        "config.file": tmp_path / "prometheus.yaml",
        "storage.tsdb.path": tmp_path / "tsdb",
        "web.listen-address": f"127.0.0.1:{prometheus_port}",
    }
    with run_server("prometheus", flags, tmp_path):
        wait_until(
            lambda: is_listening(prometheus_port) and "ready to receive" in (tmp_path / "prometheus.log").read_text(),
            "Prometheus",
        )
        wait_until(
            lambda: query_prometheus(prometheus_port, "query", query="moodstream_model_info")["result"],
            "the first scrape",
        )
        stream.send([*map(encode_post, range(200)), b'{"cut'])
        stream.wait_until_caught_up()
        wait_until(
            lambda: query_prometheus(
                prometheus_port, "query", query="sum(moodstream_posts_total) == 200 and on () moodstream_lag_messages"
            )["result"],
            "a later scrape",
        )
        for dashboard in (json.loads(path.read_text()) for path in (CHART / "dashboards").glob("*.json")):
            for query in (target["expr"] for panel in dashboard["panels"] for target in panel.get("targets", [])):
                assert any(
                    math.isfinite(float(series["value"][1]))
                    for series in query_prometheus(prometheus_port, "query", query=substitute_variables(query))[
                        "result"
                    ]
                ), query
            for variable in (variable for variable in dashboard["templating"]["list"] if variable["type"] == "query"):
                series, _, label = (
                    substitute_variables(variable["query"])
                    .removeprefix("label_values(")
                    .removesuffix(")")
                    .rpartition(", ")
                )
                assert query_prometheus(prometheus_port, f"label/{label}/values", **{"match[]": series}), variable[
                    "name"
                ]
        assert len(query_prometheus(prometheus_port, "rules")["groups"]) == 1

    lint_result = subprocess.run(
        [require_program("promtool"), "check", "metrics"],
        input=worker.get("/metrics")[1],
        capture_output=True,
        text=True,
    )
    assert lint_result.returncode == 0, lint_result.stdout + lint_result.stderr
    assert len(stream.read_records()) == 200


def test_a_download_with_a_wrong_checksum_is_not_unpacked(bundle_download, tmp_path):
    result = run_moodstream(
        "fetch", f"--url={bundle_download['url']}", f"--sha256={'0' * 64}", f"--out={tmp_path}/out/bundle"
    )
    assert b"SHA-256 is " + bundle_download["sha256"].encode() in result.stderr
    assert list((tmp_path / "out").iterdir()) == []
