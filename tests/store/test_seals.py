"""Signed and stamped seals, against OpenSSL's keys and an authority on loopback."""

import json
import socket
from base64 import b64decode, b64encode
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from asn1crypto import tsp
from cryptography import x509

from archive import Archive, ArchiveError
from archive.store.audit import stamps
from archive.store.audit.attesting import examine
from archive.store.audit.seals import read_seal
from tests.authority import Authority, make_key, openssl, serving

KEPT = Path(__file__).parents[1] / "data/seals"
KEY, ROOT = {"public_key": "ours.pem"}, {"authority_root": "tsa/root.pem"}


@pytest.fixture
def audit(sqlite_places):
    with Archive(sqlite_places.new()) as archive:
        yield archive.audit


@pytest.fixture
def authority():
    make_key("ours")
    return Authority("tsa")


def sealed(audit, answer, path="seal.json", key="ours.key", **options):
    with serving(answer, **options) as url:
        audit.seal(path, key=key, authority=url, force=True)
    return json.loads(Path(path).read_text())


def faults(audit, seal, **trust):
    Path("changed.json").write_text(json.dumps(seal))
    return " ".join(audit.verify(seal="changed.json", **trust).faults)


@pytest.mark.parametrize("kind", ["rsa", "ec"])
def test_verify_says_what_was_proved_and_what_was_not(shell, kind):
    make_key("ours")
    with serving(Authority("tsa", kind).reply) as url:
        shell("seal", "seal.json", "--key", "ours.key", "--authority", url)
    key, root = ["--public-key", "ours.pem"], ["--authority-root", "tsa/root.pem"]
    for options, proved in (([], "--"), (key, "+-"), (root, "-+"), (key + root, "++")):
        notes = shell.json("verify", "--seal", "seal.json", *options)["notes"]
        words = [{"+": "Proved", "-": "Not proved"}[sign] for sign in proved]
        assert [note.partition(":")[0] for note in notes] == words
    der = openssl("pkey", "-pubin", "-in", "ours.pem", "-outform", "DER")
    assert openssl("sha256", "-r", input=der)[:64].decode() in notes[0]
    assert "CN=Test signer" in notes[1]
    assert "need --seal" in shell("verify", *key, status=2).stderr


def test_a_plain_seal_is_as_it_was_and_fails_where_more_is_expected(audit, authority):
    audit.seal("seal.json")
    seal = json.loads(Path("seal.json").read_text())
    assert [*seal] == ["format", "position", "digest", "at"] and seal["format"].endswith("seal 1")
    assert faults(audit, seal) == ""
    assert "no signature" in faults(audit, seal, **KEY)
    assert "no stamp" in faults(audit, seal, **ROOT)


def test_a_seal_may_be_only_signed_or_only_stamped(audit, authority):
    signed = audit.seal("signed.json", key="ours.key").model_dump(mode="json")
    stamped = sealed(audit, authority.reply, key=None)
    assert faults(audit, signed, **KEY) == faults(audit, stamped, **ROOT) == ""
    assert "no stamp" in faults(audit, signed, **ROOT)
    assert "no signature" in faults(audit, stamped, **KEY)


@pytest.mark.slow
def test_whatever_is_changed_stripped_or_swapped_is_a_fault(audit, authority):
    seal = sealed(audit, authority.reply)
    assert faults(audit, seal, **KEY, **ROOT) == ""  # this adds an event, so all values differ
    make_key("theirs")
    other = sealed(audit, authority.reply, key="theirs.key")
    changes = [{key: other[key]} for key in seal if key != "format"]
    for keys in (["signature"], ["stamp"], ["signature", "signer"], ["stamp", "nonce"]):
        changes += [dict.fromkeys(keys), {key: other[key] for key in keys}]
    for change in changes:
        assert faults(audit, seal | change, **KEY), change
        assert faults(audit, seal | change, **ROOT), change
    assert "names the key" in faults(audit, other, **KEY)


def test_a_true_signature_does_not_save_another_archive_s_seal(audit, authority, shell):
    audit.verify()
    sealed(audit, authority.reply)
    said = shell("verify", "--seal", "seal.json", "--public-key", "ours.pem", status=1).stdout
    assert "not in this log" in said and "seal holds" not in said


@pytest.mark.parametrize("flaw", [{"days": (-9, -1)}, {"days": (1, 9)}, {"issuer_is_ca": False}])
def test_a_stamp_needs_a_sound_chain(audit, flaw):
    seal = sealed(audit, Authority("tsa", **flaw).reply, key=None)
    assert "no chain" in faults(audit, seal, **ROOT)


def test_a_stamp_under_another_root_of_the_same_name_is_a_fault(audit, authority):
    assert "no chain" in faults(audit, sealed(audit, Authority("other").reply), **ROOT)


def test_the_chain_is_judged_at_the_stamp_s_time(audit):
    sealed(audit, Authority("tsa", days=(-9, -1)).reply, key=None)
    seal = read_seal(Path("seal.json"))
    stamp = stamps.read_stamp(b64decode(seal.stamp), seal.stamped_text(), int(seal.nonce, 16))
    earlier = replace(stamp, at=datetime.now(UTC) - timedelta(days=5))
    stamps.check_chain(earlier, roots := stamps.read_roots(Path("tsa/root.pem")))
    with pytest.raises(stamps.StampError, match="no chain"):
        stamps.check_chain(stamp, roots)


def test_a_certificate_for_another_use_cannot_stamp(audit, authority):
    """`openssl ts` will not sign with one, so `openssl cms` signs the same content again."""
    web = Authority("web", usage=x509.ExtendedKeyUsageOID.SERVER_AUTH)

    def signed_by(signer):
        def answer(query):
            reply = tsp.TimeStampResp.load(authority.reply(query))
            content = bytes(reply["time_stamp_token"]["content"]["encap_content_info"]["content"])
            words = "cms -sign -binary -nodetach -cades -outform DER -signer signer.pem -inkey "
            words += "signer.key -certfile issuer.pem -econtent_type 1.2.840.113549.1.9.16.1.4"
            pss = ["-keyopt", "rsa_padding_mode:pss"] if signer is not web else []
            token = openssl(*words.split(), *pss, input=content, cwd=signer.folder)
            reply["time_stamp_token"] = type(reply["time_stamp_token"]).load(token)
            return reply.dump()

        return answer

    seal = sealed(audit, signed_by(Authority("pss", "rsa")))
    assert faults(audit, seal, authority_root="pss/root.pem") == ""
    with pytest.raises(ArchiveError, match="not one for time stamping"):
        sealed(audit, signed_by(web))


def test_a_damaged_stamp_never_crashes_or_proves_another_time():
    seal, trust = read_seal(KEPT / "seal-2.json"), (None, KEPT / "root.pem")
    reply, true = b64decode(seal.stamp), examine(seal, *trust)
    time = reply.index(b"\x18", reply.index(b"\x04\x20")) + 5  # the last digit of the year
    for place in (time, len(reply) - 1, *range(0, len(reply), 7)):
        damaged = bytearray(reply)
        damaged[place] ^= 1 << place % 8
        found = examine(seal.model_copy(update={"stamp": b64encode(damaged).decode()}), *trust)
        assert found.faults or (found == true and place not in (time, len(reply) - 1))


def test_a_failing_authority_leaves_the_old_seal_as_it_was(audit, authority, monkeypatch):
    def asked_with(**fields):
        def answer(query):
            query = tsp.TimeStampReq.load(query)
            for name, value in fields.items():
                query[name] = value
            return authority.reply(query.dump())

        return answer

    def imprint(name, size):
        return {"hash_algorithm": {"algorithm": name}, "hashed_message": bytes(size)}

    failures = [
        (asked_with(nonce=1), 200, "nonce differs"),
        (asked_with(message_imprint=imprint("sha256", 32)), 200, "something else"),
        (asked_with(message_imprint=imprint("sha512", 64)), 200, "refused .*bad_alg"),
        (asked_with(cert_req=False), 200, "lacks its signer's certificate"),
        (Authority("weak", digest="sha1").reply, 200, "signed over sha1"),
        (lambda query: authority.reply(query)[:-9], 200, "not a well-formed"),
        (lambda query: b"<html>", 200, "not a well-formed"),
        (lambda query: b"", 200, "not a well-formed"),
        (lambda query: b"", 503, "status 503"),
        (lambda query: b"", 302, "status 302"),
    ]
    Path("out").mkdir()
    audit.seal("out/seal.json")
    before = Path("out/seal.json").read_bytes()
    for answer, status, cause in failures:
        with pytest.raises(ArchiveError, match=f"{cause}.*No seal was written"):
            sealed(audit, answer, "out/seal.json", status=status)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("archive.store.audit.stamp_requests.TIMEOUT_S", 0.01)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ArchiveError, match="timed out"):
            audit.seal("out/new.json", authority=url)
    assert [path.read_bytes() for path in Path("out").iterdir()] == [before]


def test_an_address_must_be_http_and_no_password_is_shown(audit):
    with serving(lambda query: b"") as url:
        for bad in ("", "tsa", Path("tsa").absolute().as_uri(), url.replace("//", "//me:secret@")):
            with pytest.raises(ArchiveError, match="Give the authority") as caught:
                audit.seal("seal.json", authority=bad)
            assert "secret" not in str(caught.value)


def test_an_encrypted_key_takes_its_passphrase_from_the_environment_or_a_prompt(shell, monkeypatch):
    make_key("ours", "-aes256", "-pass", "pass:秧歌 secret")
    words = "seal", "seal.json", "--key", "ours.key", "--force"
    assert "ARCHIVE_KEY_PASSPHRASE" in shell(*words, status=1).stderr
    monkeypatch.setenv("ARCHIVE_KEY_PASSPHRASE", "wrong")
    assert "does not open" in shell(*words, status=1).stderr
    assert not Path("seal.json").exists()
    monkeypatch.setenv("ARCHIVE_KEY_PASSPHRASE", "秧歌 secret")
    shell(*words)
    monkeypatch.delenv("ARCHIVE_KEY_PASSPHRASE")
    monkeypatch.setattr("archive.cli.call.Call.can_ask", True)
    monkeypatch.setattr("click.prompt", lambda text, hide_input, err: hide_input and "秧歌 secret")
    shell(*words)
    assert "Proved" in shell("verify", "--seal", "seal.json", "--public-key", "ours.pem").stdout


def test_the_wrong_kind_of_file_is_refused_by_name(audit, authority):
    for key in ("ours.pem", "tsa/signer.key", "missing", ""):
        with pytest.raises(ArchiveError, match=f"^{key or '.'}"):
            audit.seal("seal.json", key=key)
    with pytest.raises(ArchiveError, match="is the key"):
        audit.seal("ours.key", key="ours.key", force=True)
    audit.seal("seal.json", key="ours.key")
    for option in ("public_key", "authority_root"):
        for path in ("ours.key", "missing", ""):
            with pytest.raises(ArchiveError, match=f"^{path or '.'}"):
                audit.verify(seal="seal.json", **{option: path})


def test_the_kept_seal_of_the_second_format_still_holds():
    """Its authority's certificate ran out minutes after the stamp was made."""
    found = examine(read_seal(KEPT / "seal-2.json"), KEPT / "public.pem", KEPT / "root.pem")
    assert found.faults == []
    assert [note.partition(":")[0] for note in found.notes] == ["Proved", "Proved"]
