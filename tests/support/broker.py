"""Apache Kafka on loopback: KRaft nodes with a listener for each kind of security."""

import base64
import fcntl
import hashlib
import subprocess
import uuid
from pathlib import Path

import trustme
from cryptography.hazmat.primitives import serialization
from kafka import KafkaAdminClient
from kafka.errors import KafkaError

from support.waiting import find_free_port, is_listening, wait_until

POM = Path(__file__).with_name("pom.xml")
USER, PASSWORD = "scorer", "correct-horse-battery"
FAST_START_OPTIONS = ("-Xmx640m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")


def get_kafka_jars():
    directory = POM.parents[2] / ".tools" / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:8]}"
    with POM.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # the tests run in two processes
        if not directory.exists():
            partial_directory = directory.with_suffix(".partial")
            command = [
                "mvn",
                "-q",
                "-B",
                "-f",
                POM,
                "dependency:copy-dependencies",
                f"-DoutputDirectory={partial_directory}",
            ]
            subprocess.run(command, check=True)
            partial_directory.rename(directory)
    return directory


def encode_private_key(certificate):
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def generate_cluster_id():
    return "A" + base64.urlsafe_b64encode(uuid.uuid4().bytes).decode()[1:22]


def connect_admin(address):
    """Returns a kafka-python admin client, once a group coordinator responds."""
    admin = KafkaAdminClient(bootstrap_servers=address.split(","))

    def has_coordinator():
        try:
            return admin.list_group_offsets("any") is not None
        except KafkaError:
            return False

    wait_until(has_coordinator, "the group coordinator")
    return admin


class Broker:
    """One node that is both broker and controller. `settings` override those of `_build_settings`."""

    def __init__(self, directory, java_options=FAST_START_OPTIONS, settings=None):
        self.directory = directory
        self.settings = settings or {}
        self.ports = {name: find_free_port() for name in ("PLAINTEXT", "CONTROLLER", "TLS", "MTLS", "SASL", "OAUTH")}
        self.address = self.get_address("PLAINTEXT")
        self._java = ["java", *java_options, "-cp", f"{get_kafka_jars()}/*"]
        self._properties = directory / "server.properties"

    def get_address(self, listener):
        return f"127.0.0.1:{self.ports[listener]}"

    def format_storage(self, cluster_id):
        self._write_certificates()
        settings = self._build_settings() | self.settings
        self._properties.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        users = [f"--add-scram=SCRAM-SHA-{bits}=[name={USER},password={PASSWORD}]" for bits in (256, 512)]
        arguments = ["kafka.tools.StorageTool", "format", "-t", cluster_id, "-c", self._properties, *users]
        subprocess.run([*self._java, *arguments], check=True, capture_output=True)

    def start_process(self):
        with (self.directory / "broker.log").open("ab") as log:
            self.process = subprocess.Popen([*self._java, "kafka.Kafka", self._properties], stdout=log, stderr=log)

    def wait_until_listening(self):
        port = self.ports["PLAINTEXT"]
        wait_until(lambda: self.process.poll() is not None or is_listening(port), "Kafka to start", 300)
        assert self.process.poll() is None, (self.directory / "broker.log").read_text()

    def kill_process(self):
        self.process.kill()
        self.process.wait()

    def start(self):
        self.start_process()
        self.wait_until_listening()
        self.admin = connect_admin(self.address)

    def kill(self):
        self.admin.close()
        self.kill_process()

    def __enter__(self):
        self.format_storage(generate_cluster_id())
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def _write_certificates(self):
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.directory / "ca.pem")
        trustme.CA().cert_pem.write_to_path(self.directory / "other-ca.pem")
        server, client = authority.issue_cert("127.0.0.1"), authority.issue_cert(USER, common_name=USER)
        (self.directory / "server.pem").write_bytes(encode_private_key(server) + server.cert_chain_pems[0].bytes())
        (self.directory / "client.key").write_bytes(encode_private_key(client))
        client.cert_chain_pems[0].write_to_path(self.directory / "client.pem")

    def _build_settings(self):
        security = "org.apache.kafka.common.security"
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "log.dirs": self.directory / "data",
            "controller.quorum.voters": f"1@{self.get_address('CONTROLLER')}",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "PLAINTEXT",
            "listeners": ",".join(f"{name}://{self.get_address(name)}" for name in self.ports),
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,TLS:SSL,MTLS:SSL,SASL:SASL_SSL,"
            "OAUTH:SASL_PLAINTEXT",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "broker.session.timeout.ms": 4000,
            "broker.heartbeat.interval.ms": 500,
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
            "log.cleaner.backoff.ms": 500,
            "log.cleaner.dedupe.buffer.size": 4 << 20,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.directory / "server.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.directory / "ca.pem",
            "listener.name.mtls.ssl.client.auth": "required",
            "ssl.principal.mapping.rules": "RULE:^.*CN=([^,]+).*$/$1/,DEFAULT",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
            "listener.name.sasl.plain.sasl.jaas.config": f"{security}.plain.PlainLoginModule required "
            f'user_{USER}="{PASSWORD}";',
            "listener.name.sasl.scram-sha-256.sasl.jaas.config": f"{security}.scram.ScramLoginModule required;",
            "listener.name.sasl.scram-sha-512.sasl.jaas.config": f"{security}.scram.ScramLoginModule required;",
            "listener.name.sasl.oauthbearer.sasl.jaas.config": f"{security}.oauthbearer.OAuthBearerLoginModule "
            'required unsecuredLoginStringClaim_sub="broker";',
            "listener.name.oauth.sasl.enabled.mechanisms": "OAUTHBEARER",
            "listener.name.oauth.oauthbearer.sasl.jaas.config": f"{security}.oauthbearer.OAuthBearerLoginModule "
            'required unsecuredLoginStringClaim_sub="broker";',
            "listener.name.sasl.scram-sha-256.connections.max.reauth.ms": 3000,
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
        }
