"""Each kind of security on a real listener, under ACLs that allow only what the worker needs."""

import base64
import json
import select
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest
from cryptography.hazmat.primitives import serialization

from support.broker import PASSWORD, USER
from support.stream import inject_fault, run_moodstream
from support.waiting import find_free_port, wait_until


def create_token(lifetime_seconds=3600):
    parts = ({"alg": "none"}, {"sub": USER, "iat": int(time.time()) - 7200, "exp": int(time.time()) + lifetime_seconds})
    return "".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts)


@pytest.fixture(scope="module")
def token_url():
    class Issuer(BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"]))
            is_authorized = (
                self.headers["Authorization"] == "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
            )
            self.send_response(200 if is_authorized and form == b"grant_type=client_credentials" else 401)
            self.end_headers()
            self.wfile.write(json.dumps({"access_token": create_token()}).encode())

    with HTTPServer(("127.0.0.1", 0), Issuer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/token"
        server.shutdown()


@pytest.fixture
def logins(broker, tmp_path, token_url):
    """The flags and variables of each way to connect."""
    (tmp_path / "password").write_bytes(f"{PASSWORD}\r\n".encode())
    (tmp_path / "token").write_text(f"{create_token()}\n")
    ca_flag = f"--tls-ca-file={broker.directory}/ca.pem"
    sasl_flags = [f"--brokers={broker.get_address('SASL')}", ca_flag]
    user_flag, password_flag, password_variable = (
        f"--sasl-username={USER}",
        f"--sasl-password-file={tmp_path}/password",
        {"MOODSTREAM_SASL_PASSWORD": PASSWORD},
    )
    key = serialization.load_pem_private_key((broker.directory / "client.key").read_bytes(), None)
    encryption = serialization.BestAvailableEncryption(PASSWORD.encode())
    encrypted_key = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption)
    (tmp_path / "combined.pem").write_bytes(encrypted_key + (broker.directory / "client.pem").read_bytes())
    return {
        "system CAs and an encrypted key": (
            [f"--brokers={broker.get_address('MTLS')}", f"--tls-cert-file={tmp_path}/combined.pem"],
            {"SSL_CERT_FILE": f"{broker.directory}/ca.pem", "MOODSTREAM_TLS_KEY_PASSWORD": PASSWORD},
        ),
        "TLS": ([f"--brokers={broker.get_address('TLS')}", ca_flag], {}),
        "mTLS": (
            [
                f"--brokers={broker.get_address('MTLS')}",
                ca_flag,
                f"--tls-cert-file={broker.directory}/client.pem",
                f"--tls-key-file={broker.directory}/client.key",
            ],
            {},
        ),
        "PLAIN": ([*sasl_flags, "--sasl-mechanism=PLAIN", user_flag], password_variable),
        "SCRAM-SHA-256": ([*sasl_flags, "--sasl-mechanism=SCRAM-SHA-256", user_flag, password_flag], {}),
        "SCRAM-SHA-512": ([*sasl_flags, "--sasl-mechanism=scram-sha-512", user_flag], password_variable),
        "OAuth file": ([*sasl_flags, "--sasl-mechanism=OAUTHBEARER", f"--oauth-token-file={tmp_path}/token"], {}),
        "OAuth URL": (
            [*sasl_flags, "--sasl-mechanism=OAUTHBEARER", f"--oauth-token-url={token_url}", user_flag],
            password_variable,
        ),
    }


@pytest.mark.parametrize(
    "login",
    [
        "TLS",
        "mTLS",
        "system CAs and an encrypted key",
        "PLAIN",
        "SCRAM-SHA-256",
        "SCRAM-SHA-512",
        "OAuth file",
        "OAuth URL",
    ],
)
def test_the_worker_and_doctor_connect(stream, logins, login):
    flags, env = logins[login]
    stream.create(1, 1).send_posts(range(20))
    stream.allow_worker()
    worker = stream.run_worker(*flags, "--log-level=debug", env=env)

    assert stream.count_duplicates(range(20)) == 0
    assert PASSWORD not in worker.log
    assert create_token()[:15] not in worker.log
    doctor = run_moodstream("doctor", *stream.flags, *flags, env=env)
    assert doctor.returncode == 0, doctor.stdout + doctor.stderr


def get_error_line(stream, *flags, env=None):
    result = run_moodstream("worker", *stream.flags, "--http-port=0", *flags, env=env)
    assert result.returncode != 0
    assert len(result.stderr.splitlines()) == 1, result.stderr.decode()
    return result.stderr.decode()


def test_a_missing_topic_or_broker_is_named(stream):
    stream.create_topic(stream.input, 1)
    stream.create_topic(stream.output, 1)
    assert f"topic '{stream.dead_letter}' does not exist" in get_error_line(stream)
    assert "can't reach broker 127.0.0.1" in get_error_line(stream, f"--brokers=127.0.0.1:{find_free_port()}")
    assert "must differ" in get_error_line(stream, f"--dead-letter-topic={stream.input}")


@pytest.mark.parametrize(
    ("login", "variables", "cause"),
    [
        ("PLAIN", {"MOODSTREAM_SASL_PASSWORD": "wrong-secret"}, "refused the PLAIN credentials"),
        ("SCRAM-SHA-512", {"MOODSTREAM_SASL_PASSWORD": "wrong-secret"}, "refused the SCRAM-SHA-512 credentials"),
        ("OAuth URL", {"MOODSTREAM_SASL_PASSWORD": "wrong-secret"}, "no OAuth token"),
    ],
)
def test_bad_credentials_are_named(stream, logins, login, variables, cause):
    line = get_error_line(stream, *logins[login][0], env=variables)
    assert cause in line
    assert "wrong-secret" not in line


def test_an_expired_token_is_named(stream, logins, tmp_path):
    (tmp_path / "token").write_text(create_token(lifetime_seconds=-3600))
    assert "authentication" in get_error_line(stream, *logins["OAuth file"][0])


def test_certificates_and_host_names_are_verified(stream, broker):
    def get_tls_error(address, ca_name):
        return get_error_line(stream, f"--brokers={address}", f"--tls-ca-file={broker.directory / ca_name}")

    assert "is not trusted" in get_tls_error(broker.get_address("TLS"), "other-ca.pem")
    assert "mismatch" in get_tls_error(f"localhost:{broker.ports['TLS']}", "ca.pem")
    assert "cert" in get_tls_error(broker.get_address("MTLS"), "ca.pem")
    assert "TLS" in get_error_line(stream, f"--brokers={broker.get_address('TLS')}")


def test_missing_acls_are_named_at_start_up(stream, logins):
    flags, env = logins["PLAIN"]
    stream.create(1, 1)
    assert "not authorised to use topic" in get_error_line(stream, *flags, env=env)
    stream.allow_worker()
    stream.revoke("GROUP", stream.group)
    assert "not authorised to join group" in get_error_line(stream, *flags, env=env)


def test_a_revoked_acl_is_retried_and_never_dead_lettered(stream, logins):
    flags, env = logins["PLAIN"]
    stream.create(1, 1).send_posts(range(100))
    stream.allow_worker()
    worker = stream.start_worker(*flags, env=env).wait_until_scored(100)
    stream.revoke("TOPIC", stream.output)
    stream.allow("TOPIC", stream.output, "DESCRIBE")
    stream.send_posts(range(100, 200))
    wait_until(lambda: worker.get_metric("moodstream_delivery_retries_total") >= 2, "retries")
    assert sum(stream.get_committed_offsets().values()) <= 100
    stream.allow("TOPIC", stream.output, "WRITE")
    stream.wait_until_caught_up()

    assert stream.count_duplicates(range(200)) == 0


def test_an_input_that_stays_forbidden_ends_the_worker(stream, logins):
    flags, env = logins["PLAIN"]
    stream.create(1, 1).send_posts(range(10))
    stream.allow_worker()
    stream.revoke("TOPIC", stream.input)
    stream.allow("TOPIC", stream.input, "DESCRIBE")
    worker = stream.start_worker(*flags, "--retry-seconds=2", env=env)

    assert worker.process.wait(60) == 1
    assert "TOPIC_AUTHORIZATION_FAILED" in worker.log.splitlines()[-1]


def test_sasl_sessions_that_expire_repeat_nothing_in_a_rebalance(stream, logins):
    flags, _ = logins["SCRAM-SHA-256"]  # the broker ends this mechanism's sessions after 3 s
    stream.create(2, 2).send_posts(range(1000))
    stream.allow_worker()
    first_worker = stream.start_worker(*flags, "--commit-seconds=60", **inject_fault("very slow")).wait_until_scored(
        250
    )
    stream.start_worker(*flags).wait_until_scored(1)
    first_worker.stop()
    stream.wait_until_caught_up()

    assert stream.count_duplicates(range(1000)) == 0


def test_exactly_once_needs_only_the_documented_acl(stream, logins):
    flags, env = logins["PLAIN"]
    stream.create(1, 1).send_posts(range(20))
    stream.allow_worker()
    assert "transactional ids with prefix" in get_error_line(stream, *flags, "--delivery=exactly-once", env=env)
    stream.allow("TRANSACTIONAL_ID", f"{stream.group}-", "WRITE", "PREFIXED")
    stream.run_worker(*flags, "--delivery=exactly-once", env=env)

    assert stream.count_duplicates(range(20)) == 0


def test_both_client_libraries_send_the_oauth_extensions(stream, broker):
    client_bytes = []

    class RecordingProxy(BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", broker.ports["OAUTH"])) as upstream, suppress(OSError):
                peers = {self.request: upstream, upstream: self.request}
                while data := (source := select.select(list(peers), [], [])[0][0]).recv(1 << 16):
                    client_bytes.append(data if source is self.request else b"")
                    peers[source].sendall(data)

    stream.create(1, 1).allow_worker()
    with ThreadingTCPServer(("127.0.0.1", 0), RecordingProxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        result = run_moodstream(
            "doctor",
            *stream.flags,
            f"--brokers=127.0.0.1:{proxy.server_address[1]}",
            "--security-protocol=SASL_PLAINTEXT",
            "--sasl-mechanism=OAUTHBEARER",
            "--oauth-extension=logicalCluster=lkc-1,identityPoolId=pool-2",
            env={"MOODSTREAM_OAUTH_TOKEN": create_token()},
        )
        proxy.shutdown()

    assert result.returncode == 0, result.stdout + result.stderr
    sasl_requests = [data for data in client_bytes if b"auth=Bearer" in data]
    assert len(sasl_requests) >= 2  # librdkafka checks the broker, and kafka-python the topics
    assert all(b"\x01logicalCluster=lkc-1\x01identityPoolId=pool-2\x01" in data for data in sasl_requests)
