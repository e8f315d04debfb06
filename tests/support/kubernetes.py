"""Helm, and a real kube-apiserver with etcd on loopback. There is no kubelet, so pods are admitted but never run."""

import base64
import json
import secrets
import ssl
import subprocess
import urllib.error
import urllib.request
from contextlib import ExitStack, contextmanager

import trustme
import yaml

from support.prerequisites import ROOT, require_program
from support.waiting import find_free_port, wait_until

CHART = ROOT / "helm/moodstream"


def run_helm(*arguments):
    return subprocess.run([require_program("helm"), *map(str, arguments)], capture_output=True, text=True)


def render_chart(*arguments):
    """Returns the chart's objects, by kind and name."""
    result = run_helm("template", "moodstream", CHART, *arguments)
    assert result.returncode == 0, result.stderr
    return {(item["kind"], item["metadata"]["name"]): item for item in yaml.safe_load_all(result.stdout) if item}


@contextmanager
def run_server(name, flags, directory):
    with (directory / f"{name}.log").open("wb") as log:
        process = subprocess.Popen(
            [require_program(name), *(f"--{flag}={value}" for flag, value in flags.items())], stdout=log, stderr=log
        )
    try:
        yield
    finally:
        process.kill()
        process.wait()


class ApiServer(ExitStack):
    def __init__(self, directory):
        super().__init__()
        self._directory, self._token, self._port = directory, secrets.token_hex(), find_free_port()
        self.kubeconfig = directory / "kubeconfig"

    def __enter__(self):
        directory, authority, etcd = self._directory, trustme.CA(), f"http://127.0.0.1:{find_free_port()}"
        authority.cert_pem.write_to_path(directory / "ca.pem")
        certificate = authority.issue_cert("127.0.0.1")
        certificate.private_key_and_cert_chain_pem.write_to_path(directory / "server.pem")
        certificate.private_key_pem.write_to_path(directory / "key.pem")
        (directory / "tokens.csv").write_text(f"{self._token},admin,1,system:masters\n")
        self._tls = ssl.create_default_context(cafile=directory / "ca.pem")
        config = {
            "clusters": [
                {
                    "name": "test",
                    "cluster": {"server": f"https://127.0.0.1:{self._port}", "certificate-authority": "ca.pem"},
                }
            ],
            "users": [{"name": "test", "user": {"token": self._token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.kubeconfig.write_text(yaml.safe_dump(config))
        etcd_flags = {
            "data-dir": directory / "etcd",
            "listen-client-urls": etcd,
            "advertise-client-urls": etcd,
            "listen-peer-urls": f"http://127.0.0.1:{find_free_port()}",
        }
        server_flags = {
            "etcd-servers": etcd,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": self._port,
            "tls-cert-file": directory / "server.pem",
            "tls-private-key-file": directory / "key.pem",
            "token-auth-file": directory / "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-issuer": "https://127.0.0.1",
            "service-account-key-file": directory / "key.pem",
            "service-account-signing-key-file": directory / "key.pem",
        }
        with ExitStack() as servers:
            servers.enter_context(run_server("etcd", etcd_flags, directory))
            servers.enter_context(run_server("kube-apiserver", server_flags, directory))
            wait_until(lambda: self.request("/readyz")[0] == 200, "kube-apiserver")
            self.enter_context(servers.pop_all())
        return self

    def request(self, path, body=None):
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        request = urllib.request.Request(
            f"https://127.0.0.1:{self._port}{path}", body and json.dumps(body).encode(), headers
        )
        try:
            with urllib.request.urlopen(request, context=self._tls, timeout=30) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return None, ""

    def create(self, path, body):
        status, response_body = self.request(path, body)
        assert status == 201, response_body


def get_values_flag(variant):
    return f"--values={CHART}/ci/{variant}-values.yaml"


def build_container_environment(container, pod, objects, secrets, root_directory):
    """Returns the variables that a kubelet would set, and writes the container's mounts under `root_directory`."""
    config_maps = {name: item for (kind, name), item in objects.items() if kind == "ConfigMap"}
    variables = {}
    for source in container.get("envFrom", []):
        if "secretRef" in source:
            variables |= secrets[source["secretRef"]["name"]]
        else:
            variables |= config_maps[source["configMapRef"]["name"]]["data"]
    for variable in container.get("env", []):
        match variable:
            case {"valueFrom": {"secretKeyRef": {"name": name, "key": key}}}:
                variables[variable["name"]] = secrets[name][key]
            case {"valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}:
                variables[variable["name"]] = "moodstream-0"
            case _:
                variables[variable["name"]] = variable["value"].replace("$$", "$")
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    for mount in container["volumeMounts"]:
        directory = root_directory / mount["mountPath"].lstrip("/")
        directory.mkdir(parents=True, exist_ok=True)
        match volumes[mount["name"]]:
            case {"secret": {"secretName": name}}:
                for key, content in secrets[name].items():
                    (directory / key).write_text(content)
            case {"configMap": {"name": name}} if name in config_maps:
                for key, content in config_maps[name]["binaryData"].items():
                    (directory / key).write_bytes(base64.b64decode(content))
    mount_paths = tuple(mount["mountPath"] for mount in container["volumeMounts"])
    return {
        name: f"{root_directory}{value}" if value.startswith(mount_paths) else value
        for name, value in variables.items()
    }
