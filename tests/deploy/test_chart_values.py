"""What the chart's values render, checked against the command line that reads it."""

import json
import os

import pytest

from moodstream.cli.flags.tracking import load_term_definitions
from moodstream.cli.parser import build_parser
from moodstream.inference.terms import parse_terms
from support.kubernetes import build_container_environment, get_values_flag, render_chart

SECRETS = {
    "scorer-settings": {"MOODSTREAM_BATCH_SIZE": "77"},
    "oauth-client": {"username": "client-id", "password": "client-secret"},
    "registry-login": {"username": "registry-user", "password": "registry-password"},
    "registry-tls": {"ca.crt": "CA", "tls.crt": "certificate", "tls.key": "key"},
    "hugging-face": {"HF_TOKEN": "token"},
}


def get_pod(objects, *kinds):
    (workload,) = (item for (kind, _), item in objects.items() if kind in kinds)
    return workload["spec"]["template"]


@pytest.fixture(scope="module")
def platform_objects():
    return render_chart(get_values_flag("platform"), "--namespace=team")


@pytest.fixture
def parse_container_arguments(tmp_path, monkeypatch):
    """Parses a container's command in its environment, and checks that each MOODSTREAM_ variable is a flag."""

    def parse_arguments(objects, kind):
        pod = get_pod(objects, kind)["spec"]
        (container,) = pod["containers"]
        variables = build_container_environment(container, pod, objects, SECRETS, tmp_path)
        monkeypatch.delenv("MOODSTREAM_DATA", raising=False)
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        arguments = build_parser().parse_args(container["command"][1:])
        flags = {name.removeprefix("MOODSTREAM_").lower() for name in variables if name.startswith("MOODSTREAM_")}
        assert flags <= vars(arguments).keys()
        return arguments

    return parse_arguments


def test_worker_receives_delivery_registry_and_term_settings(platform_objects, parse_container_arguments):
    arguments = parse_container_arguments(platform_objects, "StatefulSet")
    assert (arguments.delivery, arguments.compression, arguments.output_format) == ("exactly-once", "zstd", "avro")
    assert (arguments.group_instance_id, arguments.batch_size) == ("moodstream-0", 77)
    assert os.environ["MOODSTREAM_KAFKA_PROPERTY"] == "client.rack=zone-a,socket.receive.buffer.bytes=1000000"
    assert os.environ["MOODSTREAM_OAUTH_EXTENSION"] == "identityPoolId=pool-456,logicalCluster=lkc-123"
    assert (arguments.sasl_username, arguments.schema_registry_username) == ("client-id", "registry-user")
    files = [getattr(arguments, f"schema_registry_{name}_file") for name in ("password", "ca", "cert", "key")]
    assert [path.read_text() for path in files] == ["registry-password", "CA", "certificate", "key"]
    assert load_term_definitions(arguments) == ("acme=acme|@acmehelp|Acme, Inc.", "globex")


@pytest.mark.parametrize("term_count", [2, 2499])
def test_track_and_track_file_reach_the_worker(tmp_path, parse_container_arguments, term_count):
    definitions = [
        f"brand {index}=the brand number {index}|@the_brand_number_{index}_help" for index in range(term_count)
    ]
    (tmp_path / "values.json").write_text(json.dumps({"worker": {"track": definitions}}))
    (tmp_path / "terms.txt").write_bytes("\ufeffcafé luna\r\n#sale\r\n".encode())
    objects = render_chart(f"--values={tmp_path}/values.json", f"--set-file=worker.trackFile={tmp_path}/terms.txt")
    assert len(objects["ConfigMap", "moodstream"]["data"].get("MOODSTREAM_TRACK", "")) < 128 * 1024
    arguments = parse_container_arguments(objects, "Deployment")
    assert parse_terms(load_term_definitions(arguments)) == parse_terms([*definitions, "café luna", "#sale"])


def test_changed_term_file_restarts_workers():
    pods = [get_pod(render_chart(f"--set=worker.trackFile={term}"), "Deployment") for term in ("acme", "globex")]
    assert pods[0]["metadata"]["annotations"] != pods[1]["metadata"]["annotations"]


def test_platform_settings_reach_objects_and_pods(platform_objects):
    worker, job = get_pod(platform_objects, "StatefulSet"), get_pod(platform_objects, "Job")
    assert {item["metadata"]["labels"]["team"] for item in (*platform_objects.values(), worker, job)} == {"insights"}
    assert "ServiceAccount" not in {kind for kind, _ in platform_objects}
    for pod in (worker["spec"], job["spec"]):
        assert (pod["serviceAccountName"], pod["priorityClassName"]) == ("workloads", "streaming")
    selector = platform_objects["StatefulSet", "moodstream"]["spec"]["selector"]
    assert "team" not in selector["matchLabels"]  # a selector is immutable
    assert worker["spec"]["topologySpreadConstraints"][0]["labelSelector"] == selector
    assert platform_objects["NetworkPolicy", "moodstream"]["spec"]["podSelector"] == selector
    assert platform_objects["ScaledObject", "moodstream"]["spec"]["scaleTargetRef"]["kind"] == "StatefulSet"
    assert {"name": "scratch", "mountPath": "/scratch"} in worker["spec"]["containers"][0]["volumeMounts"]
    references = platform_objects["TriggerAuthentication", "moodstream"]["spec"]["configMapTargetRef"]
    variables = platform_objects["ConfigMap", "moodstream"]["data"]
    assert {reference["parameter"]: variables[reference["key"]] for reference in references} == {
        "oauthTokenEndpointUri": "https://login.example.com/token",
        "oauthExtensions": "identityPoolId=pool-456,logicalCluster=lkc-123",
    }


@pytest.mark.parametrize(
    ("settings", "is_expected"),
    [
        ("replicaCount=1", False),
        ("worker.track={acme}", True),
        ("worker.trackFile=acme", True),
        ("networkPolicy.enabled=true", True),
        ("worker.track={acme},networkPolicy.enabled=false", False),
    ],
)
def test_network_policy_is_created_when_terms_are_tracked(settings, is_expected):
    assert (("NetworkPolicy", "moodstream") in render_chart(f"--set={settings}")) == is_expected


def test_network_policy_without_peers_admits_nothing():
    objects = render_chart('--set-json=networkPolicy={"enabled":true,"ingressFrom":[],"egress":[{}]}')
    spec = objects["NetworkPolicy", "moodstream"]["spec"]
    assert (spec["policyTypes"], spec.get("ingress"), spec["egress"]) == (["Ingress", "Egress"], None, [{}])


@pytest.mark.parametrize(
    ("setting", "expected_brokers"),
    [
        ('kafka.brokers="kafka:9092, kafka-1"', "kafka.team.svc:9092,kafka-1.team.svc"),
        (
            'kafka.brokers=["kafka.data:9092","10.0.0.1:9092","[fd00::1]:9092"]',
            "kafka.data:9092,10.0.0.1:9092,[fd00::1]:9092",
        ),
        ('keda.brokers="kafka-0.kafka.team.svc:9092"', "kafka-0.kafka.team.svc:9092"),
    ],
)
def test_keda_brokers_resolve_from_another_namespace(setting, expected_brokers):
    objects = render_chart("--namespace=team", "--set=keda.enabled=true", f"--set-json={setting}")
    assert (
        objects["ScaledObject", "moodstream"]["spec"]["triggers"][0]["metadata"]["bootstrapServers"] == expected_brokers
    )


def render_job(**settings):
    return render_chart(f"--set-json=buildJob={json.dumps({'enabled': True, 'outputClaim': 'models', **settings})}")


def test_job_builds_with_a_labelled_file(tmp_path, parse_container_arguments):
    arguments = parse_container_arguments(render_job(dataClaim="data", labelledFile="own.csv", preset="gold"), "Job")
    assert (arguments.command, arguments.name, arguments.preset) == ("build", "compact", "gold")
    assert (arguments.data, arguments.labelled) == (tmp_path / "data", tmp_path / "data/own.csv")


def test_job_finetunes_a_bundle(tmp_path, parse_container_arguments):
    variables = {"MOODSTREAM_TEXT_COLUMN": "$(body)"}
    objects = render_job(command="finetune", dataClaim="data", labelledFile="own.csv", baseBundle="v1", env=variables)
    arguments = parse_container_arguments(objects, "Job")
    assert get_pod(objects, "Job")["spec"]["containers"][0]["command"] == ["moodstream", "finetune", "/data/own.csv"]
    assert (arguments.model, arguments.out) == (tmp_path / "output/v1", tmp_path / "output/bundle")
    assert arguments.text_column == "$(body)"


def test_job_imports_a_model_without_a_data_claim(parse_container_arguments):
    secret = {"secretRef": {"name": "hugging-face"}}
    objects = render_job(command="import", source="owner/model", languages=["en", "es"], envFrom=[secret])
    arguments = parse_container_arguments(objects, "Job")
    assert get_pod(objects, "Job")["spec"]["containers"][0]["command"] == ["moodstream", "import", "owner/model"]
    assert (tuple(arguments.languages), os.environ["HF_TOKEN"]) == (("en", "es"), "token")
