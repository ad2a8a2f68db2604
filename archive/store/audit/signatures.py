"""Ed25519 signatures, with keys in PEM files as OpenSSL writes them."""

import hashlib
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from archive.errors import ArchiveError
from archive.messages import Message
from archive.store.audit.seals import Passphrase, read_named


def read_private_key(path: Path, passphrase: Passphrase) -> Ed25519PrivateKey:
    data, secret = read_named(path), None
    refusal = Message(
        "not-a-private-key",
        "{path} is not an Ed25519 private key in PEM. 'openssl genpkey -algorithm "
        "ed25519' makes one.",
        path=path,
    )
    if b"BEGIN ENCRYPTED PRIVATE KEY" in data:
        if not (text := passphrase() if callable(passphrase) else passphrase):
            raise ArchiveError(
                "passphrase-needed", "{path} is encrypted. Give its passphrase.", path=path
            )
        secret = text.encode(errors="surrogateescape")
    try:
        key = serialization.load_pem_private_key(data, secret)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        wrong = Message(
            "wrong-passphrase", "The passphrase does not open {path}. Try it again.", path=path
        )
        raise ArchiveError(wrong if secret else refusal) from None
    if not isinstance(key, Ed25519PrivateKey):
        raise ArchiveError(refusal)
    return key


def read_public_key(path: Path) -> Ed25519PublicKey:
    with suppress(ValueError, UnsupportedAlgorithm):
        key = serialization.load_pem_public_key(read_named(path))
        if isinstance(key, Ed25519PublicKey):
            return key
    raise ArchiveError(
        "not-a-public-key",
        "{path} is not an Ed25519 public key in PEM. 'openssl pkey -in KEY -pubout' writes one.",
        path=path,
    )


def fingerprint(key: Ed25519PublicKey) -> str:
    """Return a key's digest, as `openssl pkey -pubin -outform DER | sha256sum` gives it."""
    der = key.public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    return hashlib.sha256(der).hexdigest()


def is_signed_by(key: Ed25519PublicKey, signature: bytes, message: bytes) -> bool:
    try:
        key.verify(signature, message)
    except InvalidSignature:
        return False
    return True
