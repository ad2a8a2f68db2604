"""Checks an RFC 3161 time stamp: what it covers, who signed it, and who vouches for them.

rfc3161-client would not do: it refuses a stamp that was "granted with modifications", which a
stored seal may hold, and it cannot check a stamp without a root, as `seal` does.
"""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from asn1crypto import cms, tsp
from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.x509 import verification
from cryptography.x509.oid import ExtendedKeyUsageOID
from cryptography.x509.verification import Criticality, ExtensionPolicy

from archive.errors import ArchiveError
from archive.messages import Phrase
from archive.store.audit.seals import read_named

HASHES = {"sha256": hashes.SHA256(), "sha384": hashes.SHA384(), "sha512": hashes.SHA512()}
# What the two libraries raise for bytes that are not the structure that they should be.
MALFORMED = (
    *(ValueError, TypeError, LookupError, AttributeError, OverflowError, UnsupportedAlgorithm),
    *(x509.InvalidVersion, x509.DuplicateExtension, x509.UnsupportedGeneralNameType),
)


class StampError(ArchiveError):
    """Why a stamp is not accepted, as a clause."""


class _Reply(tsp.TimeStampResp):  # type: ignore[misc]
    """A refusal has no token, which the library's own class insists on."""

    _fields = [  # noqa: RUF012
        ("status", tsp.PKIStatusInfo),
        ("time_stamp_token", cms.ContentInfo, {"optional": True}),
    ]


@dataclass(frozen=True)
class TimeStamp:
    at: datetime
    authority: str
    signer: x509.Certificate
    certificates: list[x509.Certificate]


def read_roots(path: Path) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(read_named(path))
    except MALFORMED:
        raise ArchiveError(
            "not-a-certificate",
            "{path} is not a certificate in PEM. Get the root certificate from the authority.",
            path=path,
        ) from None


def read_stamp(reply: bytes, message: bytes, nonce: int) -> TimeStamp:
    """Read a stamp, and check that it is on this message and agrees with itself.

    Anyone can make such a stamp: see `check_chain`.
    """
    try:
        signed = _token(reply)
        content = signed["encap_content_info"]["content"]
        info = content.parsed
        imprint = info["message_imprint"]
        covered = imprint["hash_algorithm"]["algorithm"].native, imprint["hashed_message"].native
        if covered != ("sha256", hashlib.sha256(message).digest()):
            raise StampError("stamp-on-something-else", "it is a stamp on something else")
        if info["nonce"].native != nonce:
            raise StampError(
                "stamp-nonce-differs", "it answers another request, as its nonce differs"
            )
        if any(extension["critical"].native for extension in info["extensions"]):
            raise StampError(
                "stamp-extension-unknown", "it has a critical extension that is not known here"
            )
        if not isinstance(at := info["gen_time"].native, datetime) or at.tzinfo is None:
            raise StampError("stamp-not-utc", "its time is not in UTC")
        (signer_info,) = signed["signer_infos"]
        held = [each.chosen.dump() for each in signed["certificates"] if each.name == "certificate"]
        signer = _signer(signer_info, held)
        _check_signature(signer_info, signer, bytes(content))
        _check_usage(signer)
        certificates = [*map(x509.load_der_x509_certificate, held)]
        return TimeStamp(at, signer.subject.rfc4514_string(), signer, certificates)
    except MALFORMED:
        raise StampError("stamp-malformed", "it is not a well-formed RFC 3161 reply") from None


def check_chain(stamp: TimeStamp, roots: list[x509.Certificate]) -> None:
    """Check that a root vouches for the signer.

    This is judged at the stamp's own time, so that a seal outlives the authority's certificate.
    """
    issuers = (
        ExtensionPolicy.permit_all()
        .require_present(x509.BasicConstraints, Criticality.AGNOSTIC, _may_issue)
        .may_be_present(x509.KeyUsage, Criticality.AGNOSTIC, _may_issue)
    )
    policy = verification.PolicyBuilder().store(verification.Store(roots)).time(stamp.at)
    # The library knows only TLS roles. With these policies, it asks for no TLS usage.
    policy = policy.extension_policies(ca_policy=issuers, ee_policy=ExtensionPolicy.permit_all())
    try:
        policy.build_client_verifier().verify(stamp.signer, stamp.certificates)
    except (verification.VerificationError, *MALFORMED) as error:
        raise StampError(
            "stamp-chain-broken",
            "no chain of certificates that was valid on {at:%Y-%m-%d} leads from '{authority}' to "
            "the root that you gave ({error})",
            at=stamp.at,
            authority=stamp.authority,
            error=error,
        ) from None


def _may_issue(
    policy: object, issuer: object, extension: x509.BasicConstraints | x509.KeyUsage | None
) -> None:
    if isinstance(extension, x509.BasicConstraints) and not extension.ca:
        raise ValueError("an issuer is no certificate authority")
    if isinstance(extension, x509.KeyUsage) and not extension.key_cert_sign:
        raise ValueError("an issuer may not sign certificates")


def _token(reply: bytes) -> Any:
    parsed = _Reply.load(reply, strict=True)
    status, token = parsed["status"].native, parsed["time_stamp_token"]
    if status["status"] not in ("granted", "granted_with_mods"):
        reasons = [*(status["status_string"] or ()), *sorted(map(str, status["fail_info"] or ()))]
        raise StampError(
            "stamp-refused",
            "the request was refused ({reasons})",
            reasons=", ".join(reasons)[:200] or Phrase("no reason"),
        )
    if token["content"]["encap_content_info"]["content_type"].native != "tst_info":
        raise StampError("not-a-stamp", "it is not a time stamp")
    return token["content"]


def _attributes(signer_info: Any) -> dict[str, Any]:
    return {each["type"].native: each["values"][0] for each in signer_info["signed_attrs"]}


def _signer(signer_info: Any, certificates: list[bytes]) -> x509.Certificate:
    """Find the certificate whose digest the signature covers (RFC 3161, 2.4.2, and RFC 5816)."""
    attributes = _attributes(signer_info)
    if "signing_certificate_v2" in attributes:
        named = attributes["signing_certificate_v2"]["certs"][0]
        algorithm = named["hash_algorithm"]["algorithm"].native
    else:
        named, algorithm = attributes["signing_certificate"]["certs"][0], "sha1"
    for der in certificates:
        if hashlib.new(algorithm, der).digest() == named["cert_hash"].native:
            return x509.load_der_x509_certificate(der)
    raise StampError("stamp-without-certificate", "it lacks its signer's certificate")


def _check_signature(signer_info: Any, signer: x509.Certificate, content: bytes) -> None:
    if (name := signer_info["digest_algorithm"]["algorithm"].native) not in HASHES:
        raise StampError(
            "stamp-hash-unknown",
            "it is signed over {name}, and only SHA-256, -384 and -512 are accepted",
            name=name,
        )
    attributes = _attributes(signer_info)
    said = attributes["content_type"].native, attributes["message_digest"].native
    if said != ("tst_info", hashlib.new(name, content).digest()):
        raise StampError("stamp-changed", "it was changed after it was signed")
    key, algorithm = signer.public_key(), signer_info["signature_algorithm"]
    signature, signed = signer_info["signature"].native, signer_info["signed_attrs"].untag().dump()
    try:
        if isinstance(key, ec.EllipticCurvePublicKey):
            key.verify(signature, signed, ec.ECDSA(HASHES[name]))
        elif isinstance(key, rsa.RSAPublicKey):
            pss = padding.PSS(padding.MGF1(HASHES[name]), padding.PSS.AUTO)
            scheme = pss if algorithm.signature_algo == "rsassa_pss" else padding.PKCS1v15()
            key.verify(signature, signed, scheme, HASHES[name])
        else:
            raise StampError("stamp-key-unknown", "its signer's key is neither RSA nor ECDSA")
    except InvalidSignature:
        raise StampError(
            "stamp-signature-wrong", "the authority's signature on it is wrong"
        ) from None


def _check_usage(signer: x509.Certificate) -> None:
    """Check that time stamping is the only extended usage, and critical (RFC 3161, 2.3)."""
    usages = [
        (extension.critical, list(extension.value))
        for extension in signer.extensions
        if isinstance(extension.value, x509.ExtendedKeyUsage)
    ]
    if usages != [(True, [ExtendedKeyUsageOID.TIME_STAMPING])]:
        raise StampError(
            "stamp-signer-unfit", "its signer's certificate is not one for time stamping"
        )
