from pathlib import Path

import pytest

from archive import Archive, ArchiveError
from tests.motions import CLEAN, sketch_file
from tests.store.raw import ERRORS, sql

LOGINS = {"archivist": "keeper", "choreographer": 'odd"name', "auditor": "checker"}


@pytest.fixture
def login(postgresql_places):
    location = postgresql_places.new()
    with Archive(location) as owner:
        owner.versions.import_file(sketch_file("run"), operation="keyframes", name="run")
        owner.set_up_roles(archivist=["checker"])
        found = owner.set_up_roles(**{role: [name] for role, name in LOGINS.items()})
        assert found == {role: [name] for role, name in LOGINS.items()}
    return lambda role: location.replace("admin@", LOGINS[role].replace('"', "%22") + "@")


def work(archive):
    Path("tune").write_text("notes")
    return {
        "verify": lambda: archive.audit.verify(replay=True).logged or 1 / 0,
        "export": lambda: archive.versions.export("run", "run.bvh").logged or 1 / 0,
        "pack": lambda: archive.bags.pack("bag").logged or 1 / 0,
        "derive": lambda: archive.versions.derive("mirror", "run", name="other"),
        "arrange": lambda: (
            archive.sequences.add("suite", dancers=[{"steps": ["run", "run"]}]),
            archive.sequences.update("suite", dancers=[{"steps": ["run"]}]),
            archive.attachments.add("tune", sequence="suite"),
            archive.sequences.render("suite"),
        ),
        "import": lambda: archive.versions.import_file(CLEAN),
        "describe": lambda: archive.clips.update("run", access="internal"),
        "attach": lambda: archive.attachments.add("tune", clip="run"),
        "add performer": lambda: archive.performers.add("performer-a"),
        "withdraw": lambda: archive.consent.withdraw(clip="run"),
    }


@pytest.mark.parametrize(
    ("role", "allowed"), [("auditor", 3), ("choreographer", 5), ("archivist", 10)]
)
def test_each_role_does_its_own_work_and_no_other(login, role, allowed):
    with Archive(login(role), user="stated") as archive:
        jobs = list(work(archive).values())
        for job in jobs[:allowed]:
            job()
        for job in jobs[allowed:]:
            with pytest.raises(ArchiveError, match="role may not"):
                job()
        last = archive.audit.log()[-1]
        assert (last.user, last.database_role) == ("stated", LOGINS[role])
        assert archive.audit.verify().ok


@pytest.mark.parametrize(("kind", "role"), [("edit clip", "checker"), ("export", "keeper")])
def test_an_auditor_cannot_log_another_kind_of_event_or_as_someone_else(login, kind, role):
    with pytest.raises(ERRORS, match="row-level security"):
        sql(
            login("auditor"),
            f"INSERT INTO events SELECT 'x', position + 1, digest, '{kind}', NULL, NULL, details, "
            f"actor, '{role}', at FROM events ORDER BY position DESC LIMIT 1",
        )
