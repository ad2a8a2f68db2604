"""A time-stamping authority on loopback. OpenSSL makes its replies, not our own libraries."""

import subprocess
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from tests.conftest import need

PEM = serialization.Encoding.PEM
CONFIG = """
[tsa]
default_tsa = test
[test]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
certs = issuer.pem
signer_digest = {digest}
ess_cert_id_alg = {ess}
default_policy = 1.2.3.4
digests = sha256
clock_precision_digits = 3
"""


def openssl(*words, **options):
    words = [need("openssl"), *map(str, words)]
    return subprocess.run(words, check=True, capture_output=True, **options).stdout


def make_key(name, *options):
    """NAME.key and NAME.pem, as the manual says to make them."""
    openssl("genpkey", "-algorithm", "ed25519", "-out", f"{name}.key", *options)
    opening = ["-passin", options[-1]] if options else []
    openssl("pkey", "-in", f"{name}.key", "-pubout", "-out", f"{name}.pem", *opening)


def certificate(name, key, issuer, issuer_key, extension, days=(-1, 1)):
    start, end = (datetime.now(UTC) + timedelta(days=day) for day in days)
    subject, issuer = (x509.Name.from_rfc4514_string(f"CN=Test {n}") for n in (name, issuer))
    builder = x509.CertificateBuilder(
        issuer, subject, key.public_key(), x509.random_serial_number(), start, end
    )
    return builder.add_extension(extension, critical=True).sign(issuer_key, hashes.SHA256())


class Authority:
    """A root, an intermediate and a signer, in a folder. `days` is when the signer is valid."""

    def __init__(
        self,
        folder,
        kind="ec",
        usage=x509.ExtendedKeyUsageOID.TIME_STAMPING,
        days=(-1, 1),
        issuer_is_ca=True,
        digest="sha256",
    ):
        self.folder, self.root = Path(folder).absolute(), Path(folder, "root.pem").absolute()
        self.folder.mkdir()
        root, issuer, signer = (ec.generate_private_key(ec.SECP256R1()) for _ in range(3))
        if kind == "rsa":
            root, signer = (rsa.generate_private_key(65537, 2048) for _ in range(2))
        for name, *rest in (
            ("root", root, "root", root, x509.BasicConstraints(True, None), (-900, 1)),
            ("issuer", issuer, "root", root, x509.BasicConstraints(issuer_is_ca, None), (-900, 1)),
            ("signer", signer, "issuer", issuer, x509.ExtendedKeyUsage([usage]), days),
        ):
            (self.folder / f"{name}.pem").write_bytes(certificate(name, *rest).public_bytes(PEM))
        plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        (self.folder / "signer.key").write_bytes(signer.private_bytes(PEM, *plain))
        ess = "sha1" if kind == "rsa" else "sha256"  # RFC 3161's way, and RFC 5816's
        (self.folder / "tsa.cnf").write_text(CONFIG.format(digest=digest, ess=ess))

    def reply(self, query):
        (self.folder / "query").write_bytes(query)
        return openssl("ts", "-reply", "-config", "tsa.cnf", "-queryfile", "query", cwd=self.folder)


@contextmanager
def serving(answer, status=200):
    """The URL of a server that gives `answer(query)`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            assert self.headers["Content-Type"] == "application/timestamp-query"
            body = answer(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status)
            self.send_header("Content-Type", "application/timestamp-reply")
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *words):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        thread = threading.Thread(target=server.serve_forever, args=(0.005,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
            thread.join()
