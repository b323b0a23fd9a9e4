"""Certificates and RSA, by the openssl command."""

import os
import ssl
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path


def _run(*arguments: str | Path, given: bytes = b"") -> bytes:
    command = ["openssl", *map(str, arguments)]
    return subprocess.run(command, input=given, capture_output=True, check=True).stdout


def _certify(subject: str, key: Path, certificate: Path, *options: str | Path) -> None:
    _run("req", "-x509", "-config", os.devnull, "-newkey", "ec", "-pkeyopt",
         "ec_paramgen_curve:P-256", "-nodes", "-days", "30", "-subj", f"/CN={subject}",
         "-keyout", key, "-out", certificate, *options)


def server_context(hosts: Iterable[str], ca_file: Path) -> ssl.SSLContext:
    """Makes a CA, writes its certificate to `ca_file`, and keeps no key on disk."""
    with tempfile.TemporaryDirectory(prefix="stage-keys-") as folder:
        ca_key, key, certificate = (Path(folder, name) for name in ("ca.key", "key", "pem"))
        _certify("Drive stand-in CA", ca_key, ca_file,
                 "-addext", "basicConstraints=critical,CA:TRUE",
                 "-addext", "keyUsage=critical,keyCertSign")
        _certify("Drive stand-in", key, certificate, "-CA", ca_file, "-CAkey", ca_key,
                 "-addext", "extendedKeyUsage=serverAuth",
                 "-addext", "subjectAltName=" + ",".join(f"DNS:{host}" for host in hosts))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
    context.set_alpn_protocols(["http/1.1"])
    return context


def rsa_key_pair() -> tuple[bytes, bytes]:
    """The private and the public key, in PEM."""
    private = _run("genpkey", "-algorithm", "RSA", "-pkeyopt", "rsa_keygen_bits:2048")
    return private, _run("pkey", "-pubout", given=private)


def is_rs256_signature(public_key: bytes, message: bytes, signature: bytes) -> bool:
    with tempfile.TemporaryDirectory(prefix="stage-keys-") as folder:
        key_file, signature_file = Path(folder, "key"), Path(folder, "signature")
        key_file.write_bytes(public_key)
        signature_file.write_bytes(signature)
        try:
            _run("dgst", "-sha256", "-verify", key_file, "-signature", signature_file,
                 given=message)
        except subprocess.CalledProcessError:
            return False
    return True
