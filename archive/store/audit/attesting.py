"""Signs and stamps a seal, and says what its signature and its stamp prove."""

import secrets
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path

from archive.messages import Message, Phrase
from archive.store.audit import signatures, stamps
from archive.store.audit.seals import AttestedSeal, Passphrase, Seal
from archive.store.audit.stamp_requests import request_stamp


def attest(
    head: Seal, key: Path | None, passphrase: Passphrase, authority: str | None
) -> AttestedSeal:
    private = signatures.read_private_key(key, passphrase) if key else None
    seal = AttestedSeal(
        position=head.position,
        digest=head.digest,
        at=head.at,
        signer=signatures.fingerprint(private.public_key()) if private else None,
        nonce=secrets.token_hex(8) if authority is not None else None,
    )
    if private:
        signature = private.sign(seal.signed_text())
        seal = seal.model_copy(update={"signature": b64encode(signature).decode()})
    if authority is not None and seal.nonce:
        reply = request_stamp(authority, seal.stamped_text(), int(seal.nonce, 16))
        seal = seal.model_copy(update={"stamp": b64encode(reply).decode()})
    return seal


@dataclass
class Findings:
    faults: list[Message] = field(default_factory=list)
    notes: list[Phrase] = field(default_factory=list)
    """What was proved, and what was not."""


def examine(seal: Seal, public_key: Path | None, authority_root: Path | None) -> Findings:
    """Check a seal's signature and stamp, trusting only the key and the root that are given."""
    if not isinstance(seal, AttestedSeal):
        seal = AttestedSeal(position=seal.position, digest=seal.digest, at=seal.at)
    found = Findings()
    _examine_signature(seal, public_key, found)
    _examine_stamp(seal, authority_root, found)
    return found


def _examine_signature(seal: AttestedSeal, path: Path | None, found: Findings) -> None:
    key = signatures.read_public_key(path) if path else None
    if seal.signature is None:
        if seal.signer:
            found.faults.append(
                Message(
                    "signature-removed", "The seal names a signer, but its signature was removed."
                )
            )
        elif key:
            found.faults.append(
                Message(
                    "seal-not-signed",
                    "The seal has no signature to check against {path}.",
                    path=path,
                )
            )
        else:
            found.notes.append(Phrase("Not proved: who made the seal. It is not signed."))
    elif key is None:
        found.notes.append(
            Phrase("Not proved: who made the seal. To check its signature, give `public-key`.")
        )
    elif seal.signer != (fingerprint := signatures.fingerprint(key)):
        found.faults.append(
            Message(
                "other-signer",
                "The seal names the key {signer} as its signer, but {path} is {fingerprint}.",
                signer=seal.signer,
                path=path,
                fingerprint=fingerprint,
            )
        )
    elif signatures.is_signed_by(key, b64decode(seal.signature), seal.signed_text()):
        found.notes.append(
            Phrase(
                "Proved: the seal was signed with the key of {path} ({fingerprint}).",
                path=path,
                fingerprint=fingerprint,
            )
        )
    else:
        found.faults.append(
            Message("signature-wrong", "The seal's signature is wrong: one of the two was changed.")
        )


def _examine_stamp(seal: AttestedSeal, path: Path | None, found: Findings) -> None:
    roots = stamps.read_roots(path) if path else None
    if seal.stamp is None or seal.nonce is None:
        if seal.stamp or seal.nonce:
            found.faults.append(
                Message(
                    "stamp-removed", "The seal was stamped, but its stamp or its nonce was removed."
                )
            )
        elif roots:
            found.faults.append(
                Message(
                    "seal-not-stamped", "The seal has no stamp to check against {path}.", path=path
                )
            )
        else:
            found.notes.append(Phrase("Not proved: when the seal was made. It is not stamped."))
        return
    try:
        stamp = stamps.read_stamp(b64decode(seal.stamp), seal.stamped_text(), int(seal.nonce, 16))
        if roots:
            stamps.check_chain(stamp, roots)
    except stamps.StampError as error:
        found.faults.append(
            Message("stamp-does-not-hold", "The seal's stamp does not hold: {error}.", error=error)
        )
        return
    when = f"{stamp.at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
    if roots:
        found.notes.append(
            Phrase(
                "Proved: the seal existed by {when}, says '{authority}', for whom {path} "
                "vouches. Whether a certificate was revoked is not checked.",
                when=when,
                authority=stamp.authority,
                path=path,
            )
        )
    else:
        found.notes.append(
            Phrase(
                "Not proved: when the seal was made. Its stamp claims {when}. To check that, give "
                "`authority-root`.",
                when=when,
            )
        )
