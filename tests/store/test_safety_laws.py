"""Two laws, under random work on three archives that exchange bags and sheets.

Nothing reaches the site or a partner without a yes from everyone in it. The access in force never
loosens unless a person loosened it. Both are judged here from the entries' own fields.
"""

import json
import os
from collections import Counter
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from random import Random

import pytest
from PIL import Image

from archive import Archive, ArchiveError
from tests.motions import CLEAN

pytestmark = pytest.mark.slow

USES = ("web", "likeness", "partners")
PEOPLE, DANCES, FILES = ("Anh", "Binh", "Chi", "Dung"), ("rite", "round"), range(5)
LEVELS, ANSWERS = ("open", "internal", "restricted"), ("yes", "not asked", "no")
KINDS = ("performers", "sets", "movements", "clips", "attachments")
SEEDS = range(int(os.environ.get("ARCHIVE_TEST_SEEDS", "2")))
STEPS = 60


def live(archive, kind):
    return getattr(archive, kind).list()


def versions_of(archive):
    clips = live(archive, "clips")
    return [v for clip in clips for v in archive.clips.versions(clip.name) if not v.withdrawn]


def limits(access, embargo_until, consent_until, answers):
    """Return each term as a number that is larger the stricter it is."""
    return {
        "access": LEVELS.index(access),
        "embargo_until": int((embargo_until or "0")[:4]),
        "consent_until": -int((consent_until or "9999")[:4]),
        **{use: ANSWERS.index(answer or "yes") for use, answer in zip(USES, answers, strict=True)},
    }


def own_terms(archive):
    return {
        entry.id: limits(
            entry.own_access,
            entry.embargo_until,
            getattr(entry, "consent_until", None),
            [getattr(entry, f"consent_{use}", None) for use in USES],
        )
        for kind in KINDS
        for entry in live(archive, kind)
    }


def terms_in_force(archive, judge):
    rights = {version.id: archive.audit.rights(version) for version in judge.versions}
    rights |= {a.id: archive.attachments.rights(a.name) for a in live(archive, "attachments")}

    def answer(id, use):
        if use in rights[id].refuses:
            return "no"
        return "yes" if use in rights[id].agrees_to else "not asked"

    return {
        id: limits(r.stated_access, r.embargo_until, r.consent_until, [answer(id, u) for u in USES])
        for id, r in rights.items()
    }


def loosened(before, after):
    return {
        (id, term)
        for id in before.keys() & after.keys()
        for term, value in before[id].items()
        if after[id][term] < value
    }


class Judge:
    """Works out from the catalogue alone whether something may leave."""

    def __init__(self, archive):
        self.people, self.sets, self.clips = (
            {entry.name: entry for entry in live(archive, kind)}
            for kind in ("performers", "sets", "clips")
        )
        self.movements = {(m.set, m.name): m for m in live(archive, "movements")}
        self.attachments = {file.id: file for file in live(archive, "attachments")}
        self.versions = versions_of(archive)
        self.made = {v.id: archive.versions.derivation(v) for v in self.versions}
        self.own, self.in_force = own_terms(archive), terms_in_force(archive, self)

    def ancestors(self, id):
        return [
            self.made[id],
            *(a for source in self.made[id].inputs for a in self.ancestors(source)),
        ]

    def nameless(self):
        def names_no_one(made):
            return not made.inputs and not self.clips[made.version.clip].performers

        found = {id for id in self.made if any(map(names_no_one, self.ancestors(id)))}
        for id, file in self.attachments.items():
            if not file.shows and not (file.clip and self.clips[file.clip].performers):
                found.add(id)
        return found

    def entries_of(self, entry):
        filing = self.sets.get(entry.set), self.movements.get((entry.set, entry.movement))
        names = entry.performers if hasattr(entry, "performers") else entry.shows
        owner = self.entries_of(self.clips[entry.clip]) if getattr(entry, "clip", None) else []
        return [entry, *filter(None, (*filing, *map(self.people.get, names))), *owner]

    def resting_on(self, id):
        if id in self.attachments:
            sha256 = self.attachments[id].sha256
            holders = [file for file in self.attachments.values() if file.sha256 == sha256]
        else:
            above = self.ancestors(id)
            files = {made.file_digest for made in above} - {None}
            above += [made for made in self.made.values() if made.file_digest in files]
            holders = [self.clips[made.version.clip] for made in above]
        return [entry for holder in holders for entry in self.entries_of(holder)]

    def allows(self, entry, uses):
        is_person = entry.name in self.people and self.people[entry.name].id == entry.id
        answers = {getattr(entry, f"consent_{use}", None) for use in uses}
        has_ended = (getattr(entry, "consent_until", None) or "9999") < "2020"
        is_open = entry.own_access == "open" and not entry.embargo_until and not has_ended
        return is_open and answers == {"yes" if is_person else None}

    def check(self, ids, way):
        """Returns how many recordings and pictures were among them."""
        ids, nameless = set(map(str, ids)), self.nameless()
        for person in self.people.values():
            assert str(person.id) not in ids or self.allows(person, [way]), person.name
        going = [id for id in (*self.made, *self.attachments) if str(id) in ids]
        for id in going:
            uses = [way, "likeness"] if way == "web" and id in self.attachments else [way]
            against = [e.name for e in self.resting_on(id) if not self.allows(e, uses)]
            assert not against and id not in nameless, (id, way)
        return len(going)


class Offices:
    """Each method but `step` is something that a user does to one archive."""

    def __init__(self, archives, chance):
        self.archives, self.chance, self.numbers = archives, chance, count()
        self.intended = set()
        """The terms that a person has loosened, in any of the archives."""
        self.sheets, self.seen = [], Counter()
        self.judges = {archive: Judge(archive) for archive in archives}

    def pick(self, archive, kind):
        entry = self.chance.choice(live(archive, kind) or [None])
        if entry is None:
            raise ArchiveError("There is none yet.")
        return f"{entry.set}/{entry.name}" if kind == "movements" else entry.name

    def a_term(self, has_uses):
        options = [{"access": level} for level in (*LEVELS, "open")]
        options += [{"embargo_until": "2990"}, {"embargo_until": None}]
        if has_uses:
            options += [{key: use} for key in ("agrees_to", "refuses", "not_asked") for use in USES]
            options += [{"agrees_to": "all"}] * 4
            options += [{"consent_until": "2001"}, {"consent_until": None}]
        return self.chance.choice(options)

    def filing(self):
        people = self.chance.sample(PEOPLE, self.chance.choice([0, 1, 1, 1, 2]))
        return {"set": self.chance.choice(DANCES), "movement": "step", "performers": people}

    def import_take(self, archive):
        terms = self.a_term(True) if self.chance.random() < 0.3 else {}
        name = self.chance.choice([None, f"clip{next(self.numbers)}"])
        path = f"take{self.chance.choice(FILES)}.bvh"
        archive.versions.import_file(path, name=name, **self.filing(), **terms)

    def reimport(self, archive):
        archive.versions.reimport(self.pick(archive, "clips"), {"fps": 20 + next(self.numbers)})

    def derive(self, archive):
        name = self.chance.choice([None, f"edit{next(self.numbers)}"])
        archive.versions.derive("mirror", self.pick(archive, "clips"), name=name)

    def attach(self, archive):
        kind = self.chance.choice(["clips", "sets", "movements"])
        shows = self.chance.choice([[], ["nobody"], [self.pick(archive, "performers")]])
        path = f"photo{self.chance.choice(FILES)}.png"
        archive.attachments.add(path, shows=shows, **{kind[:-1]: self.pick(archive, kind)})

    def refile(self, archive):
        people, dance = [self.pick(archive, "performers")], self.pick(archive, "sets")
        kind, change = self.chance.choice(
            [
                ("clips", {"set": dance}),
                ("clips", {"movement": None}),
                ("clips", {"performers": people}),
                ("clips", {"performers": []}),
                ("movements", {"set": dance, "name": f"step{next(self.numbers)}"}),
                ("attachments", {"shows": self.chance.choice([people, ["nobody"]])}),
            ]
        )
        getattr(archive, kind).update(self.pick(archive, kind), **change)

    def edit_terms(self, archive):
        kind = self.chance.choice([*KINDS, "performers", "performers"])
        term = self.a_term(kind not in ("sets", "movements"))
        getattr(archive, kind).update(self.pick(archive, kind), **term)

    def merge_duplicates(self, archive):
        kind = self.chance.choice(["performers", "performers", "sets"])
        archive.duplicates.merge(kind[:-1], self.pick(archive, kind), self.pick(archive, kind))

    def write_sheet(self, archive):
        self.sheets.append(path := Path(f"sheet{next(self.numbers)}.csv"))
        if self.chance.random() < 0.4:
            archive.catalog.export(path, reason="stocktaking")
        elif self.chance.random() < 0.5:
            rows = (f"{name},是,是,是,open" for name in PEOPLE)
            path.write_text(
                "\n".join(["姓名,同意上网,同意肖像,同意合作单位,access", *rows]), "utf-8"
            )
        else:
            person, dance = self.chance.choice(PEOPLE), self.chance.choice(DANCES)
            row = f"{self.pick(archive, 'clips')},{dance},{person},open"
            path.write_text(f"title,dance,performer,access\n{row}", "utf-8")

    def import_sheet(self, archive):
        if self.sheets:
            archive.catalog.import_file(self.chance.choice(self.sheets))

    def bag_from_another(self, archive, share):
        source = self.chance.choice([other for other in self.archives if other is not archive])
        source.bags.pack(folder := Path(f"bag{next(self.numbers)}"), share=share)
        if share:
            said = json.loads((folder / "data/catalogue.json").read_bytes())
            said |= json.loads((folder / "data/lineage.json").read_bytes())
            ids = [
                row["id"] for key in ("versions", "attachments", "performers") for row in said[key]
            ]
            self.seen["given"] += self.judges[source].check(ids, "partners")
        return folder

    def unpack(self, archive):
        archive.bags.unpack(self.bag_from_another(archive, False), erase=True, loosen=True)

    def unpack_but_keep_closed(self, archive):
        archive.bags.unpack(self.bag_from_another(archive, False), erase=True, keep_closed=True)

    def unpack_from_partner(self, archive):
        archive.bags.unpack(self.bag_from_another(archive, True), erase=True, loosen=True)

    def withdraw(self, archive):
        kind = self.chance.choice(["performers", "clips", "attachments"])
        archive.consent.withdraw(**{kind[:-1]: self.pick(archive, kind)})

    def step(self):
        weights = {"import_take": 6, "reimport": 1, "derive": 2, "attach": 4, "refile": 6}
        weights |= {"edit_terms": 9, "merge_duplicates": 1, "write_sheet": 2, "import_sheet": 4}
        weights |= {"unpack": 5, "unpack_from_partner": 3, "withdraw": 1}
        weights |= {"unpack_but_keep_closed": 1}
        (name,) = self.chance.choices([*weights], [*weights.values()])
        archive = self.chance.choice(self.archives)
        own, in_force = self.judges[archive].own, self.judges[archive].in_force
        was_nameless = self.judges[archive].nameless()
        try:
            getattr(self, name)(archive)
        except ArchiveError as refusal:
            assert not name.startswith("unpack"), refusal
        judge = self.judges[archive] = Judge(archive)
        edited = loosened(own, judge.own)
        if name == "edit_terms":
            self.intended |= edited
        elif name in ("import_sheet", "merge_duplicates"):  # either may bring a first answer
            first = {
                (id, t) for id, t in edited if t in USES and ANSWERS[own[id][t]] == "not asked"
            }
            self.intended |= first
        assert edited <= self.intended, name
        assert not edited or name in ("edit_terms", "import_sheet", "merge_duplicates", "unpack")
        opened = loosened(in_force, judge.in_force)
        if name in ("refile", "import_sheet", "unpack"):  # in which a person says who is in it
            named = was_nameless - judge.nameless()
            opened -= {
                (id, use) for id in named for use in USES if ANSWERS[in_force[id][use]] != "no"
            }
        may_open = set() if name == "merge_duplicates" else {term for _, term in edited}
        if "consent_until" in may_open:  # a yes that had ended counts again
            may_open.update(USES)
        assert {term for _, term in opened} <= may_open, name
        self.seen["opened"] += len(opened)
        site = archive.publish("site", dry_run=True)
        self.seen["published"] += judge.check(site.ids, "web")


def common_start(archive):
    for name in PEOPLE[:2]:
        archive.performers.add(name, agrees_to="all")
    archive.versions.import_file(CLEAN, set=DANCES[0], performer=PEOPLE[0])


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_leaves_without_a_yes_and_nothing_opens_by_itself(sqlite_places, seed):
    for number in FILES:
        take = CLEAN.read_bytes().replace(b"Hips", b"Hips%d" % number)
        Path(f"take{number}.bvh").write_bytes(take)
        Image.new("L", (4, 4), number).save(f"photo{number}.png")
    with ExitStack() as stack:
        archives = [stack.enter_context(Archive(sqlite_places.new(common_start))) for _ in "abc"]
        offices = Offices(archives, Random(seed))
        for _ in range(STEPS):
            offices.step()
        assert [archive.audit.verify().faults for archive in archives] == [()] * 3
    assert offices.seen["published"], (
        "with nothing published, the first law was never put to the test"
    )
