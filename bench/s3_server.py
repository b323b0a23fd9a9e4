"""A private MinIO or Garage on loopback, and a small client that is independent of stage's."""

import hashlib
import hmac
import http.client
import os
import socket
import ssl
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote_plus
from xml.etree import ElementTree

# In the only form that Garage takes.
ACCESS_KEY = "GK" + "5a" * 12
SECRET_KEY = "c0ffee42" * 8
REGION = "us-east-1"
PATIENCE = 60


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes

    def texts(self, path: str) -> list[str]:
        """Of the XML elements at a path such as Contents/Key."""
        anywhere = "/".join(f"{{*}}{name}" for name in path.split("/"))
        return [found.text or "" for found in ElementTree.fromstring(self.body).iterfind(anywhere)]


def _authorization(method: str, path: str, query: str, headers: Mapping[str, str]) -> str:
    names = ";".join(sorted(headers))
    lines = [f"{name}:{headers[name]}" for name in sorted(headers)]
    request = "\n".join([method, path, query, *lines, "", names, headers["x-amz-content-sha256"]])
    scope = f"{headers['x-amz-date'][:8]}/{REGION}/s3/aws4_request"
    text = "\n".join(["AWS4-HMAC-SHA256", headers["x-amz-date"], scope,
                      hashlib.sha256(request.encode()).hexdigest()])
    key = f"AWS4{SECRET_KEY}".encode()
    for step in (*scope.split("/"), text):
        key = hmac.digest(key, step.encode(), "sha256")
    return (f"AWS4-HMAC-SHA256 Credential={ACCESS_KEY}/{scope},SignedHeaders={names},"
            f"Signature={key.hex()}")


@dataclass(frozen=True)
class Server:
    """Paths are BUCKET/KEY."""

    port: int
    certificate: Path | None = None  # Set if it speaks TLS.

    def environment(self, port: int | None = None) -> dict[str, str]:
        """What leads a client here, or to a relay in front."""
        scheme = "https" if self.certificate else "http"
        return {
            "AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_ENDPOINT_URL": f"{scheme}://127.0.0.1:{port or self.port}",
            "AWS_REGION": REGION, "AWS_EC2_METADATA_DISABLED": "true",
            **({"AWS_CA_BUNDLE": str(self.certificate)} if self.certificate else {}),
        }

    def send(self, method: str, path: str, body: bytes = b"",
             query: Mapping[str, str] | None = None,
             headers: Mapping[str, str] | None = None) -> Reply:
        target = quote(f"/{path}")
        pairs = sorted((query or {}).items())
        encoded = "&".join(f"{name}={quote(value, safe='')}" for name, value in pairs)
        signed = {"host": f"127.0.0.1:{self.port}", "x-amz-content-sha256": "UNSIGNED-PAYLOAD",
                  "x-amz-date": time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), **(headers or {})}
        signed["authorization"] = _authorization(method, target, encoded, signed)
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        if self.certificate:
            trust = ssl.create_default_context(cafile=self.certificate)
            connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=trust)
        try:
            connection.request(method, f"{target}?{encoded}" if encoded else target, body, signed)
            reply = connection.getresponse()
            return Reply(reply.status, {k.lower(): v for k, v in reply.getheaders()}, reply.read())
        finally:
            connection.close()

    def call(self, method: str, path: str, body: bytes = b"",
             query: Mapping[str, str] | None = None,
             headers: Mapping[str, str] | None = None) -> Reply:
        reply = self.send(method, path, body, query, headers)
        if reply.status >= 300:
            raise OSError(f"{method} {path}: {reply.status} {reply.body!r}")
        return reply

    def keys(self, path: str) -> list[str]:
        """All below a folder or a bucket, without its own name."""
        bucket, _, folder = path.partition("/")
        prefix = f"{folder}/" if folder else ""
        keys: list[str] = []
        while True:
            query = {"prefix": prefix, "encoding-type": "url"}
            page = self.call("GET", bucket, query=query | ({"marker": keys[-1]} if keys else {}))
            keys += map(unquote_plus, page.texts("Contents/Key"))
            if page.texts("IsTruncated") != ["true"]:
                return [key.removeprefix(prefix) for key in keys]

    def tree(self, path: str) -> dict[str, bytes]:
        return {key: self.call("GET", f"{path}/{key}").body
                for key in self.keys(path) if key and not key.endswith("/")}

    def abandoned_parts(self, bucket: str) -> list[str]:
        """The key of each part that an unfinished upload holds."""
        uploads = self.call("GET", bucket, query={"uploads": ""})
        return [key
                for key, upload in zip(uploads.texts("Upload/Key"), uploads.texts("Upload/UploadId"))
                for _ in self.send("GET", f"{bucket}/{key}", query={"uploadId": upload}).texts("Part")]


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def _running(command: list[str], folder: Path,
             environment: Mapping[str, str]) -> Iterator[subprocess.Popen[bytes]]:
    with (folder / "log").open("wb") as log, subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process:
        try:
            yield process
        finally:
            process.kill()


def _await_status(server: Server, process: subprocess.Popen[bytes], folder: Path,
                  status: int) -> None:
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            if server.send("GET", "").status == status:
                return
        time.sleep(0.03)
    raise OSError(f"the server did not start: {(folder / 'log').read_text()}")


def _make_certificate(folder: Path) -> Path:
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=127.0.0.1", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-keyout", folder / "private.key",
                    "-out", folder / "public.crt"], check=True, capture_output=True)
    return folder / "public.crt"


@contextmanager
def minio(folder: Path, tls: bool = False) -> Iterator[Server]:
    server = Server(_free_port(), _make_certificate(folder) if tls else None)
    command = ["minio", "server", "--quiet", "--address", f"127.0.0.1:{server.port}",
               "--certs-dir", str(folder), str(folder / "data")]
    # It would ask its makers for a newer version.
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "MINIO_UPDATE": "off",
                   "MINIO_BROWSER": "off", "MINIO_ROOT_USER": ACCESS_KEY,
                   "MINIO_ROOT_PASSWORD": SECRET_KEY}
    with _running(command, folder, environment) as process:
        _await_status(server, process, folder, 200)
        yield server


@contextmanager
def garage(folder: Path) -> Iterator[Server]:
    server, inner = Server(_free_port()), f"127.0.0.1:{_free_port()}"
    (folder / "garage.toml").write_text(f"""
        metadata_dir = "{folder}/meta"
        data_dir = "{folder}/data"
        db_engine = "sqlite"
        replication_factor = 1
        compression_level = "none"
        rpc_bind_addr = "{inner}"
        rpc_public_addr = "{inner}"
        rpc_secret = "{os.urandom(32).hex()}"
        [s3_api]
        s3_region = "{REGION}"
        api_bind_addr = "127.0.0.1:{server.port}"
        """)
    environment = {"PATH": os.environ["PATH"], "RUST_LOG": "error",
                   "GARAGE_CONFIG_FILE": str(folder / "garage.toml")}

    def tell(*words: str) -> str:
        return subprocess.run(["garage", *words], env=environment, check=True, text=True,
                              capture_output=True).stdout

    with _running(["garage", "server"], folder, environment) as process:
        _await_status(server, process, folder, 403)
        tell("layout", "assign", "-z", "test", "-c", "1G", tell("node", "id", "-q").split("@")[0])
        tell("layout", "apply", "--version", "1")
        tell("key", "import", "--yes", "-n", "test", ACCESS_KEY, SECRET_KEY)
        tell("key", "allow", "--create-bucket", "test")
        yield server


SERVERS: dict[str, Callable[[Path], AbstractContextManager[Server]]] = {
    "minio": minio, "garage": garage}
