import json

import pytest
import yaml

from support.kubernetes import CHART, ApiServer, get_values_flag, render_chart, run_helm

VARIANTS = ["cpu", "gpu", "secured", "platform"]
CUSTOM_KINDS = {
    "monitoring.coreos.com/v1": ["ServiceMonitor", "PrometheusRule"],
    "keda.sh/v1alpha1": ["ScaledObject", "TriggerAuthentication"],
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ApiServer(tmp_path_factory.mktemp("kubernetes")) as server:
        server.create("/apis/node.k8s.io/v1/runtimeclasses", {"metadata": {"name": "nvidia"}, "handler": "nvidia"})
        server.create("/apis/scheduling.k8s.io/v1/priorityclasses", {"metadata": {"name": "streaming"}, "value": 1})
        for api, kinds in CUSTOM_KINDS.items():
            group, version = api.split("/")
            for kind in kinds:
                # These accept any fields: the operators' own definitions are not vendored.
                schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
                plural, versions = (
                    f"{kind.lower()}s",
                    [{"name": version, "served": True, "storage": True, "schema": schema}],
                )
                spec = {
                    "group": group,
                    "scope": "Namespaced",
                    "names": {"kind": kind, "plural": plural},
                    "versions": versions,
                }
                server.create(
                    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
                    {"metadata": {"name": f"{plural}.{group}"}, "spec": spec},
                )
        yield server


@pytest.mark.parametrize(
    "flags", [[], *([get_values_flag(variant)] for variant in VARIANTS)], ids=["default", *VARIANTS]
)
def test_lint(flags):
    result = run_helm("lint", "--strict", CHART, *flags)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("variant", VARIANTS)
def test_install_and_upgrade_under_restricted_pod_security(cluster, variant):
    labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    cluster.create("/api/v1/namespaces", {"metadata": {"name": variant, "labels": labels}})
    cluster.create(f"/api/v1/namespaces/{variant}/serviceaccounts", {"metadata": {"name": "workloads"}})
    checksums = set()
    for command, changes in (
        ("install", []),
        ("upgrade", ["--set=kafka.group=second,buildJob.path=second,commonLabels.tier=gold"]),
    ):
        result = run_helm(
            command,
            "scorer",
            CHART,
            get_values_flag(variant),
            f"--namespace={variant}",
            f"--kubeconfig={cluster.kubeconfig}",
            *changes,
        )
        assert result.returncode == 0, result.stderr
        assert "PodSecurity" not in result.stderr
        workloads = [
            workload
            for api, kind in (("apps/v1", "deployments"), ("apps/v1", "statefulsets"), ("batch/v1", "jobs"))
            for workload in json.loads(cluster.request(f"/apis/{api}/namespaces/{variant}/{kind}")[1])["items"]
        ]
        checksums.add(workloads[0]["spec"]["template"]["metadata"]["annotations"]["checksum/config"])
    assert len(checksums) == 2

    pods = f"/api/v1/namespaces/{variant}/pods?dryRun=All"
    for workload in workloads:
        pod = {"metadata": {"name": "dry-run"}, "spec": workload["spec"]["template"]["spec"]}
        cluster.create(pods, pod)
        del pod["spec"]["securityContext"]
        assert "violates PodSecurity" in cluster.request(pods, pod)[1]


def test_threads_follow_the_cpu_limit():
    for limit, threads in (("2500m", "2"), ("500m", "1"), ("4", "4"), ("1.5", "1")):
        assert (
            render_chart(f"--set=resources.limits.cpu={limit}")["ConfigMap", "moodstream"]["data"]["MOODSTREAM_THREADS"]
            == threads
        )


def test_a_gpu_deployment_never_surges():
    spec = render_chart(get_values_flag("gpu"))["Deployment", "moodstream"]["spec"]
    assert spec["strategy"]["rollingUpdate"]["maxSurge"] == 0
    assert spec["template"]["spec"]["containers"][0]["resources"]["limits"] == {
        "cpu": "1",
        "memory": "6Gi",
        "nvidia.com/gpu": 1,
    }


def test_keda_controls_replicas_with_the_workers_credentials():
    objects = render_chart(get_values_flag("secured"), "--set=keda.lagThreshold=2000000")
    trigger = objects["ScaledObject", "moodstream"]["spec"]["triggers"][0]["metadata"]
    assert "replicas" not in objects["Deployment", "moodstream"]["spec"]
    assert [trigger[key] for key in ("offsetResetPolicy", "sasl", "tls", "lagThreshold")] == [
        "earliest",
        "scram_sha512",
        "enable",
        "2000000",
    ]
    assert {
        entry["parameter"] for entry in objects["TriggerAuthentication", "moodstream"]["spec"]["secretTargetRef"]
    } == {"username", "password", "ca", "cert", "key"}


def test_defaults_need_no_crd_and_include_unmodified_dashboards():
    objects = render_chart()
    assert {item["apiVersion"] for item in objects.values()}.isdisjoint(CUSTOM_KINDS)
    assert json.loads(objects["ConfigMap", "moodstream-mood"]["data"]["moodstream-mood.json"]) == json.loads(
        (CHART / "dashboards/mood.json").read_text()
    )


def test_alerts_are_restricted_to_their_release():
    rules = render_chart(get_values_flag("secured"), "--namespace=team")["PrometheusRule", "moodstream"]["spec"][
        "groups"
    ][0]["rules"]
    assert all(
        rule["expr"].count("moodstream_") == rule["expr"].count('namespace="team", job="moodstream"') > 0
        for rule in rules
    )


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("kafka.broker=typo", "broker"),
        ("kafka.outputTopic=posts", "must differ"),
        ("kafka.sasl.mechanism=PLAIN", "set together"),
        ("model.url=https://example.com", "sha256"),
        ("kafka.delivery=once", "delivery"),
        ("kafka.sasl.oauthExtensions.logicalCluster=lkc-1", "OAUTHBEARER"),
        ("worker.outputFormat=avro", "schemaRegistry.url"),
        ("schemaRegistry.url=https://user:password@registry.example.com", "schemaRegistry"),
        ("serviceAccount.create=false", "serviceAccount.name"),
        ("prometheusRule.negativeShare.minIncrease=20", "minIncrease"),
        ("buildJob.enabled=true,buildJob.outputClaim=models", "dataClaim"),
        ("buildJob.enabled=true,buildJob.outputClaim=models,buildJob.command=finetune", "labelledFile"),
        ("buildJob.enabled=true,buildJob.outputClaim=models,buildJob.command=import", "source"),
    ],
)
def test_invalid_values_are_rejected(setting, cause):
    result = run_helm("template", CHART, f"--set={setting}")
    assert result.returncode != 0
    assert cause in result.stderr


def test_every_value_has_a_comment_and_a_schema():
    text, schema = (CHART / "values.yaml").read_text(), json.loads((CHART / "values.schema.json").read_text())
    lines = text.splitlines()

    def check_node(node, node_schema):
        for key, value in node.value:
            assert lines[key.start_mark.line - 1].lstrip().startswith("#"), key.value
            if "properties" in node_schema["properties"][key.value]:
                check_node(value, node_schema["properties"][key.value])

    check_node(yaml.compose(text), schema)
