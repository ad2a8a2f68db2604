"""Archives that were edited apart, and then exchange bags."""

import random
import shutil
from contextlib import ExitStack
from itertools import count, permutations

import pytest

from archive import Archive, ConflictError
from tests.conftest import Shell, prepared
from tests.releases import schema_specimen

pytestmark = pytest.mark.slow
LEVELS = ["open", "internal", "restricted"]
_bags = count()


def send(source, target, **how):
    source.bags.pack(folder := f"bag{next(_bags)}", reason="A merge", **how)
    return target.bags.unpack(folder, erase=True, loosen=True)


@prepared
def centre(stocked):
    stocked.performers.add("performer-a", consent_scope="any use", height_m=1.6, agrees_to="all")
    stocked.clips.update("run", performer="performer-a")
    stocked.sequences.add("suite", tempo=90, dancers=[{"steps": ["run"]}])


@pytest.fixture
def laptop(centre, sqlite_places):
    with Archive(sqlite_places.new(), user="in the field") as opened:
        send(centre, opened)
        yield opened


def test_fieldwork_arrives_and_an_old_bag_does_not_undo_it(centre, laptop):
    centre.versions.derive("mirror", "run", name="left")
    laptop.bags.pack("old")
    laptop.clips.update("run", access="restricted")
    laptop.performers.update("performer-a", consent_scope="teaching only")
    laptop.sequences.append("suite", "turn")
    centre.clips.update("run", place="the centre"), centre.sequences.update("suite", tempo=100)
    done = send(laptop, centre)
    assert (done.updated, done.conflicts) == ({"performer": 1, "clip": 1, "sequence": 1}, 0)
    assert centre.bags.unpack("old").updated == {}
    rights, suite = centre.audit.rights("left"), centre.sequences.get("suite")
    assert (rights.access, rights.consent_scopes) == ("restricted", ("performer-a: teaching only",))
    assert (suite.tempo, [s.ref for s in suite.dancers[0].steps]) == (100, ["run@1", "turn@1"])
    assert centre.clips.get("run").place == "the centre" and centre.audit.verify().faults == ()
    laptop.clips.update("run", access="open")
    assert "from restricted to open" in send(laptop, centre).cases[0]
    assert centre.clips.get("left").access == "open"


def test_lives_teachers_and_several_performers_are_merged(centre, laptop, sqlite_places):
    laptop.performers.add("master", born_on="c. 1900", died_on="1980s", extra="Shelf=1")
    laptop.consent.record(["master"], agrees_to="partners")
    laptop.performers.update("performer-a", teachers="master", troupe="A troupe", extra="Box=2")
    laptop.clips.update("run", performers=["performer-a", "master"])
    centre.performers.update("performer-a", born_on="1950?", extra="Telephone=3")
    assert send(laptop, centre).conflicts == send(centre, laptop).conflicts == 0
    for archive in (centre, laptop):
        master, pupil = archive.performers.list()
        assert (master.born_on, master.died_on, master.extra) == ("1900~", "198X", {"Shelf": "1"})
        assert (pupil.teachers, pupil.troupe, pupil.born_on) == (("master",), "A troupe", "1950?")
        assert pupil.extra == {"Box": "2", "Telephone": "3"}
        assert archive.clips.get("run").performers == ("performer-a", "master")
        assert archive.audit.verify().faults == ()
    with Archive(sqlite_places.new()) as partner:
        send(centre, partner, share=True)
        master, pupil = partner.performers.list()
        assert (master.born_on, master.died_on, master.extra) == (None, None, {})
        assert (pupil.teachers, pupil.troupe) == (("master",), "A troupe")


def test_a_conflict_keeps_both_until_it_is_settled(centre, laptop):
    for archive, level, place in ((centre, "restricted", "one"), (laptop, "internal", "two")):
        archive.clips.update("run", access=level, place=place)
        archive.performers.update("performer-a", consent_scope=f"use {place}")
        archive.sequences.append("suite", "turn" if place == "one" else "greeting")
    send(centre, laptop), send(laptop, centre)
    assert centre.conflicts.list() == laptop.conflicts.list()
    scope, place, steps = laptop.conflicts.list()
    assert [(v.text, v.user) for v in place.values] == [("one", "tester"), ("two", "in the field")]
    assert laptop.clips.get("run").access == "restricted" and "greeting@1" in steps.values[1].text
    assert laptop.performers.get("performer-a").consent_scope == "use one | use two"
    shell = Shell(centre.location)
    assert "two" in shell("conflicts").stdout
    shell("settle", "clip", "run", "place", "--keep", "1")
    centre.conflicts.settle(steps, 2)
    centre.performers.update("performer-a", consent_scope="use three")
    with pytest.raises(ConflictError):
        centre.conflicts.settle(scope, 1)
    assert send(centre, laptop).conflicts == 0 and centre.conflicts.list() == ()
    assert laptop.sequences.get("suite").dancers[0].steps[1].ref == "greeting@1"
    assert laptop.audit.verify().faults == centre.audit.verify().faults == ()


def test_of_two_sets_the_stricter_wins_and_swapped_names_arrive(centre, laptop):
    centre.sets.add("public"), laptop.sets.add("sacred", access="restricted")
    centre.clips.update("greeting", set="public"), laptop.clips.update("greeting", set="sacred")
    for old, new in (("run", "spare"), ("turn", "run"), ("spare", "turn")):
        laptop.clips.update(old, name=new)
    assert send(laptop, centre).conflicts == 1
    assert centre.clips.get("greeting").access == "restricted"
    assert centre.clips.get("turn").performer == "performer-a"
    assert [found.latest.clip for found in centre.clips.search("performer-a")] == ["turn"]


def test_a_restriction_reaches_versions_that_are_filed_in_another_clip(centre, laptop):
    centre.versions.derive("mirror", "turn"), laptop.versions.derive("trim", "turn", {"to": "9f"})
    send(laptop, centre)
    centre.clips.update("turn-2", access="restricted")
    send(centre, laptop)
    assert laptop.audit.rights("turn@2").access == "restricted"


def test_a_bag_for_sharing_neither_erases_nor_loosens(centre, laptop, sqlite_places):
    with Archive(sqlite_places.new()) as partner:
        send(centre, partner, share=True)
        assert partner.performers.get("performer-a").height_m is None
        centre.performers.update("performer-a", consent_scope="stage only", consent_until="2990")
        send(centre, partner, share=True)
        assert partner.audit.rights("run") == centre.audit.rights("run")
        partner.performers.update("performer-a", consent_until=None)
        assert send(partner, centre, share=True).updated == {}
        assert centre.performers.get("performer-a").consent_until == "2990"
        assert send(centre, partner).conflicts == 0
        assert partner.performers.get("performer-a").height_m == 1.6
        assert partner.audit.verify(replay=True).faults == centre.audit.verify().faults == ()


def test_an_erased_name_goes_in_both_archives_and_does_not_come_back(centre, laptop):
    centre.clips.update("turn", description="After Performer A.")
    send(centre, laptop)
    laptop.clips.update("greeting", place="The home of performer-a")
    laptop.bags.pack("old")
    centre.consent.withdraw(performer="performer-a")
    centre.bags.unpack("old"), send(centre, laptop), send(laptop, centre)
    for archive in (centre, laptop):
        said = str([archive.audit.log(limit=9999), archive.clips.list()]).lower()
        assert "performer-a" not in said and "performer a" not in said
        assert archive.clips.get("greeting").place.startswith("The home of withdrawn-")
        assert archive.audit.verify().faults == archive.conflicts.list() == ()


def test_an_archive_of_the_first_release_merges_with_its_own_copy(sqlite_places):
    shutil.unpack_archive(schema_specimen.KEPT / "0001-sqlite.tar.xz", "kept")
    Archive.upgrade("kept/archive.db")
    with Archive("kept/archive.db") as old, Archive(sqlite_places.new()) as copy:
        copy.bags.unpack("kept/bag")
        copy.clips.update("step", access="restricted", licence="on loan")
        assert send(copy, old).conflicts == 0 and old.clips.get("step").licence == "on loan"


FIELDS = {
    ("clips", "place"): None,
    ("clips", "access"): LEVELS,
    ("clips", "embargo_until"): [None, "2980", "2990-01-01"],
    ("performers", "teacher"): None,
    ("performers", "consent_until"): [None, "2990", "2980"],
    ("sets", "region"): None,
}
"""Free text gets a new value each time. Terms are listed with the strictest last."""
ENTRIES = {"clips": "shared", "performers": "performer-a", "sets": "Yuhang rolling lantern"}


def add_entries(archive):
    archive.clips.add("shared"), archive.performers.add("performer-a")


def own_value(archive, part, field):
    entry = getattr(archive, part).get(ENTRIES[part])
    return getattr(entry, "own_access" if field == "access" else field)


@pytest.mark.parametrize("seed", range(6))
def test_random_edits_merge_alike_in_any_order(sqlite_places, seed):
    """The model: each archive knows a set of edits, and an edit replaces those that it knew."""
    chance, size, edits = random.Random(seed), 2 + seed % 2, []
    with ExitStack() as stack:
        archives = [
            stack.enter_context(Archive(sqlite_places.new(add_entries))) for _ in range(size)
        ]
        knows = [set() for _ in archives]
        bags = []

        def check(place):
            archive = archives[place]
            conflicts = {c.field: {v.text for v in c.values} for c in archive.conflicts.list()}
            for key, order in FIELDS.items():
                own = [n for n in knows[place] if edits[n][0] == key]
                live = {edits[n][1] for n in own if not any(n in edits[m][2] for m in own)}
                if order:  # so it is looser only if every stricter edit was knowingly replaced
                    assert own_value(archive, *key) == max(live, key=order.index, default=order[0])
                elif live:
                    assert own_value(archive, *key) in live
                    assert conflicts.pop(key[1], None) == (live if len(live) > 1 else None)
            assert conflicts == {}

        def pack(place):
            archives[place].bags.pack(folder := f"bag{len(bags)}", reason="A merge")
            bags.append((folder, set(knows[place])))
            return bags[-1]

        def unpack(place, bag):
            archives[place].bags.unpack(bag[0], loosen=True)
            knows[place] |= bag[1]
            check(place)

        for _ in range(40):
            place, move = chance.randrange(size), chance.random()
            if move < 0.75:
                key = part, field = chance.choice([*FIELDS])
                now = own_value(archives[place], *key)
                value = chance.choice(
                    [v for v in FIELDS[key] or [f"text {len(edits)}"] if v != now]
                )
                getattr(archives[place], part).update(ENTRIES[part], **{field: value})
                edits.append((key, value, set(knows[place])))
                knows[place].add(len(edits) - 1)
            else:  # a new bag, or one that has lain in a drawer
                unpack(
                    place,
                    chance.choice(bags) if bags and move > 0.93 else pack(chance.randrange(size)),
                )
        last = [pack(place) for place in range(size)]
        for place, other in chance.sample([*permutations(range(size), 2)], size * (size - 1)):
            unpack(place, last[other])
        ends = [([own_value(a, *key) for key in FIELDS], a.conflicts.list()) for a in archives]
        assert all(end == ends[0] for end in ends)
        assert all(archive.audit.verify().ok for archive in archives)
