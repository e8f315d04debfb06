"""A loopback Schema Registry that follows Confluent's REST API documentation, with injectable failures."""

import json
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from urllib.parse import unquote, urlsplit
from uuid import UUID

import fastavro

POST_SCHEMA = {
    "type": "record",
    "name": "Post",
    "fields": [{"name": "id", "type": "string"}, {"name": "text", "type": "string"}],
}


def add_framing(schema_id, payload):
    return b"\0" + schema_id.to_bytes(4) + payload


def encode_avro(schema, document):
    stream = BytesIO()
    fastavro.schemaless_writer(stream, schema, document)
    return stream.getvalue()


class RegistryServer:
    """Schema `n` has the GUID `UUID(int=n)`. While `error_status` is set, every request gets that status."""

    def __init__(self, credentials=None, ssl_context=None):
        self.credentials = credentials
        self.error_status = None
        self.write_error = None
        self.request_count = 0
        self._schemas = []
        self._subjects = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _RequestHandler)
        self._server.registry = self
        if ssl_context:
            self._server.socket = ssl_context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if ssl_context else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def register_schema(self, subject, schema_text, schema_type="AVRO", **other_fields):
        document = {"schema": schema_text} | ({} if schema_type == "AVRO" else {"schemaType": schema_type})
        document |= {key: value for key, value in other_fields.items() if value}
        if document not in self._schemas:
            self._schemas.append(document)
        schema_id = self._schemas.index(document) + 1
        if schema_id not in (versions := self._subjects.setdefault(subject, [])):
            versions.append(schema_id)
        return schema_id

    def encode_avro(self, schema, document, subject="posts-value"):
        return add_framing(self.register_schema(subject, json.dumps(schema)), encode_avro(schema, document))

    def encode_avro_post(self, post):
        return self.encode_avro(POST_SCHEMA, post)

    def handle_request(self, path, body, authorization):
        self.request_count += 1
        if self.error_status:
            return self.error_status, "<html>an error page from a proxy</html>"
        if self.credentials and authorization != f"Basic {b64encode(':'.join(self.credentials).encode()).decode()}":
            return 401, {"error_code": 401, "message": "Unauthorized"}
        match [unquote(segment) for segment in urlsplit(path).path.split("/")[1:]]:
            case ["schemas", "types"]:
                return 200, ["JSON", "PROTOBUF", "AVRO"]
            case ["schemas", "ids", schema_id]:
                return self._get_schema(int(schema_id))
            case ["schemas", "guids", guid]:
                return self._get_schema(UUID(guid).int)
            case ["subjects", subject, "versions"] if body:
                if self.write_error:
                    return self.write_error, {"error_code": self.write_error, "message": "Refused"}
                schema_type, references = body.get("schemaType", "AVRO"), body.get("references")
                return 200, {"id": self.register_schema(subject, body["schema"], schema_type, references=references)}
            case ["subjects", subject, *_] if subject not in self._subjects:
                return 404, {"error_code": 40401, "message": "Subject not found"}
            case ["subjects", subject] if body:
                texts = [self._schemas[schema_id - 1]["schema"] for schema_id in self._subjects[subject]]
                if body["schema"] not in texts:
                    return self._get_schema(0)
                return self._get_version(subject, texts.index(body["schema"]) + 1)
            case ["subjects", subject, "versions", version]:
                return self._get_version(subject, int(version))
        return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}

    def _get_schema(self, schema_id):
        if not 1 <= schema_id <= len(self._schemas):
            return 404, {"error_code": 40403, "message": "Schema not found"}
        return 200, self._schemas[schema_id - 1]

    def _get_version(self, subject, version):
        if not 1 <= version <= len(self._subjects[subject]):
            return 404, {"error_code": 40402, "message": "Version not found"}
        schema_id = self._subjects[subject][version - 1]
        return 200, self._schemas[schema_id - 1] | {"subject": subject, "version": version, "id": schema_id}


class _RequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(content) if content else None
        status, document = self.server.registry.handle_request(self.path, body, self.headers.get("Authorization"))
        response = (document if isinstance(document, str) else json.dumps(document)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(response)))
        self.end_headers()
        self.wfile.write(response)

    do_POST = do_GET

    def log_message(self, *_):
        pass
