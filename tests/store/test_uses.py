"""Consent is an answer for each use. Words grant nothing."""

from datetime import date, timedelta
from pathlib import Path

import pytest

from archive import Archive, ArchiveError
from tests.motions import CLEAN
from tests.store.raw import sql

AWKWARD = Path(__file__).parents[1] / "data/awkward"
USES = ("web", "likeness", "teaching", "research", "partners")


@pytest.fixture
def office(sqlite_places):
    with Archive(sqlite_places.new()) as archive:
        yield archive


def answers(archive, name):
    (found,) = archive.consent.list([name])
    return found.agrees_to, found.refuses


def read(archive, text, **options):
    Path("sheet.csv").write_text(text, "utf-8")
    return archive.catalog.import_file("sheet.csv", **options)


def test_off_the_web_but_kept_for_research_is_one_command(shell):
    shell("performer", "add", "A", "--agrees-to", "Web, likeness", "--refuses", "research")
    shell("import", CLEAN, "--performer", "A")
    done = shell.json("consent", "A", "--refuses", "web", "--agrees-to", "research")
    (standing,) = done["performers"]
    assert (standing["agrees_to"], standing["refuses"]) == (["likeness", "research"], ["web"])
    assert [each["name"] for each in done["opened"]] == ["A", "clean"]
    assert shell.json("publish", "site", "--dry-run")["going"]["clip"] == []
    shell("export", "clean", "a.bvh", "--for", "research")
    for wrong, cause in {"internet": "is no use", "web": "two answers"}.items():
        words = "performer", "edit", "A", "--agrees-to", wrong, "--refuses", "web"
        assert cause in shell(*words, status=2).stderr


def test_one_recording_can_be_narrower_than_its_performer_but_not_wider(archive):
    archive.performers.add("A", agrees_to="web,teaching")
    archive.versions.import_file(CLEAN, performer="A", refuses="web", agrees_to="research")
    archive.versions.derive("mirror", "clean", name="left")
    rights = archive.audit.rights("left")
    assert (rights.agrees_to, rights.refuses) == (("teaching",), ("web",))
    archive.clips.update("clean", agrees_to="web")
    assert archive.audit.rights("left").agrees_to == ("web", "teaching")
    archive.clips.update("clean", consent_until="2001")
    rights = archive.audit.rights("left")
    assert (rights.access, rights.agrees_to) == ("restricted", ())


def test_someone_who_refuses_every_use_is_restricted(archive):
    archive.performers.add("A", refuses=USES[1:])
    archive.versions.import_file(CLEAN, performer="A")
    assert archive.versions.get("clean").access == "open"
    assert archive.performers.update("A", refuses="web").access == "restricted"
    assert archive.versions.get("clean").access == "restricted"


def test_lists_and_searches_show_whose_consent_needs_attention(archive):
    soon = (date.today() + timedelta(30)).isoformat()
    people = {
        "agreed": {"agrees_to": "web", "consent_until": "2990"},
        "ended": {"agrees_to": "web", "consent_until": "2001"},
        "ending": {"agrees_to": "web", "consent_until": soon},
        "missing": {"consent_scope": "Any use"},
        "refused": {"refuses": "web"},
    }
    for name, consent in people.items():
        archive.performers.add(name, **consent)
        archive.clips.add(name, performer=name)
    archive.versions.import_file(CLEAN, name="nameless")
    archive.versions.derive("mirror", "nameless", name="of nameless")
    archive.clips.update("of nameless", performer="agreed")

    def found(query):
        return [each.name for each in archive.clips.search(query, without_motion=True)]

    nameless = ["nameless", "of nameless"]
    for state in ("missing", "refused", "ending", "ended"):
        clips = [state, *nameless * (state == "missing")]
        assert [each.name for each in archive.consent.list(state=state)] == [state]
        assert found(f"consent:{state}") == clips
        listed = archive.clips.search(without_motion=True)
        assert [each.name for each in listed if state in each.consent] == clips
    assert found("agrees:web") == ["agreed", "ending"]
    assert (found("refuses:web"), found("unasked:web")) == (["refused"], ["missing", *nameless])


def test_a_register_s_answers_are_read_and_its_words_grant_nothing(office):
    office.catalog.import_file(AWKWARD / "consent-by-use.csv")
    assert answers(office, "艺人甲") == (("teaching",), ("web",))
    assert answers(office, "艺人乙") == (("web", "teaching"), ())
    assert answers(office, "艺人丙") == ((), ())
    assert office.performers.get("艺人丙").consent_scope == "未签"
    assert office.publish("site", dry_run=True).going["performer"] == ("艺人乙",)


def test_a_register_s_end_and_withdrawal_of_consent_are_read(office):
    done = office.catalog.import_file(AWKWARD / "lapsed-consent.csv")
    first, second = office.performers.get("艺人甲"), office.performers.get("艺人乙")
    assert (first.consent_until, first.access) == ("2024-01-02", "restricted")
    assert second.own_access == "restricted" and first.own_access == "open"
    assert [note[:5] for note in done.notes if "A withdrawal may be due" in note] == ["Row 3"]


@pytest.mark.parametrize(
    ("heading", "cell", "expected"),
    [
        ("是否同意網上公開", "√", (("web",), ())),
        ("Consent to web?", "Y", (("web",), ())),
        ("Web consent (yes or no)", "NO", ((), ("web",))),
        ("3. Web consent (1=yes 0=no)", "0", ((), ("web",))),
        ("同意上网（同意/不同意）", "不同意", ((), ("web",))),
        ("同意/不同意上网", "同意", (("web",), ())),
        ("是否愿意上网", "否", ((), ("web",))),
        ("不同意上网", "不同意", ((), ("web",))),
        ("是否授权信息网络传播", "是", (("web",), ())),
        ("I agree to online publication", "yes", (("web",), ())),
        ("Đồng ý đăng lên mạng (Có/Không)", "có", (("web",), ())),
        ("Đồng ý chia sẻ với đối tác", "không", ((), ("partners",))),
        ("Permission granted for research use", "no", ((), ("research",))),
        ("是否同意在网站上公开发布", "是", (("web",), ())),
        ("同意提供给合作单位", "是", (("partners",), ())),
        ("May be shown on the website", "yes", (("web",), ())),
        ("Consents to sharing with partners", "yes", (("partners",), ())),
        ("同意教学和研究", "是", (("teaching", "research"), ())),
        ("同意使用肖像", "×", ((), ("likeness",))),
        ("不同意上网", "是", ((), ("web",))),
        ("不同意上网", "否", ((), ())),
        ("Do not put online", "yes", ((), ("web",))),
        ("同意上网", "未询问", ((), ())),
        ("agrees to", "web; Teaching", (("web", "teaching"), ())),
        ("refuses", "all", ((), USES)),
        ("Research interests", "yes", ((), ())),
        ("Website", "example.org", ((), ())),
        ("是否公开", "是", ((), ())),
    ],
)
def test_a_use_is_known_by_any_usual_heading(office, heading, cell, expected):
    read(office, f"姓名,性别,{heading}\nA,女,{cell}")
    assert answers(office, "A") == expected


@pytest.mark.parametrize(
    "heading",
    [
        *("Web consent pending", "Web consent requested", "Web consent needed?"),
        *("Web consent form sent", "上网授权书已发放", "是否已询问上网授权", "Teaching", "Partner"),
        *("Internet", "Portrait", "Consent given online", "合作单位是否同意", "Research permit"),
        *("同意上网（1否 0是）", "同意教学，不同意上网"),
    ],
)
def test_a_yes_to_another_question_is_no_consent(office, heading):
    sheet = f"姓名,性别,{heading}\nA,女,yes"
    with pytest.raises(ArchiveError, match="something other than consent"):
        read(office, sheet)
    read(office, sheet, columns={"C": "extra"})
    assert answers(office, "A") == ((), ())


def test_a_crowd_beside_a_name_is_no_performer_and_has_given_no_yes(office):
    office.performers.add("舞者甲", agrees_to="all")
    read(office, "题名,表演者\nx,舞者甲、村民")
    clip = office.clips.get("x")
    assert (clip.performers, clip.consent_web) == (("舞者甲",), "not asked")
    assert office.performers.names() == ("舞者甲",)


def test_a_remark_leaves_a_performers_description_alone(office):
    office.performers.add("A", description="A life")
    read(office, "姓名,性别,备注\nA,女,a remark")
    performer = office.performers.get("A")
    assert (performer.description, performer.extra) == ("A life", {"备注": "a remark"})


@pytest.mark.parametrize(
    ("heading", "cell", "access"),
    [
        ("Consent expiry date", "2001-05-06", "restricted"),
        ("Valid until", "2001", "restricted"),
        ("有效期至", "2990年", "open"),
        ("授权到期日", "2001.5", "restricted"),
        ("Withdrawn?", "no", "open"),
        ("Date withdrawn", "2024-03-04", "restricted"),
        ("授权状态", "已撤回", "restricted"),
        ("授权状态", "未撤回", "open"),
        ("备注", "家属来电撤回授权", "restricted"),
    ],
)
def test_an_end_or_a_withdrawal_is_known_by_any_usual_heading(office, heading, cell, access):
    read(office, f"姓名,性别,{heading}\nA,女,{cell}")
    assert office.performers.get("A").access == access


def test_a_cell_that_is_no_answer_stops_the_sheet(office):
    with pytest.raises(ArchiveError, match=r"column C .*'仅限照片' is not yes, no or not asked"):
        read(office, "姓名,性别,同意上网\nA,女,仅限照片")


def test_a_sheet_gives_the_first_answer_but_takes_back_no_later_one(office):
    office.performers.add("A")
    office.versions.import_file(CLEAN, performer="A")
    register = "姓名,性别,同意上网\nA,女,是"
    assert [each.name for each in read(office, register).opened] == ["A", "clean"]
    for later in ({"refuses": "web"}, {"not_asked": "web"}):
        office.performers.update("A", **later)
        assert read(office, register).held and answers(office, "A")[0] == ()


def test_our_own_sheet_loosens_only_what_has_not_changed_since(office):
    office.performers.add("A", refuses="web")
    office.catalog.export("ours.csv")
    edited = Path("ours.csv").read_text("utf-8").replace(",no,", ",yes,")
    assert read(office, edited).opened and answers(office, "A") == (("web",), ())
    office.performers.update("A", refuses="web")  # it is now just as it was exported
    assert read(office, edited).held and answers(office, "A") == ((), ("web",))


@pytest.mark.parametrize("kind", ["clip", "set", "movement"])
def test_a_remark_never_leaves(office, kind):
    office.performers.add("艺人甲", agrees_to="all")
    if kind == "clip":
        office.catalog.import_file(AWKWARD / "remarks.csv")
        clip = office.clips.get("合影")
        assert (clip.description, clip.notes) == ("", ("家属电话 00000000001",))
    else:
        dance = "花灯舞" * (kind == "movement")
        read(office, f"kind,name,set,Remarks\n{kind},合影,{dance},家属电话 00000000001")
    assert "合影" in office.publish("site").going[kind]
    office.bags.pack("bag", share=True)
    left = b"".join(p.read_bytes() for p in Path().glob("[sb][ia]*/**/*") if p.is_file())
    assert "合影".encode() in left and "家属电话".encode() not in left


@pytest.mark.parametrize(
    ("sheet", "access"),
    [
        ("title,performer,remarks\nx,A,Do not publish", "restricted"),
        ("题名,表演者,内容\nx,A,仪式，请勿外传", "restricted"),
        ("题名,表演者,备注\nx,A,不保密", "open"),
        ("题名,表演者,备注\nx,A,第二段道具撤下", "open"),
        ("题名,表演者,备注\nx,A,本人要求从网站撤下", "restricted"),
        ("题名,表演者,备注\nx,A,家属不同意上网", "restricted"),
        ("title,performer,remarks\nx,A,She asked us to take it down", "restricted"),
        ("title,performer,summary\nx,A,A sacred dance", "open"),
        ("录像清单（内部资料）,,\n题名,表演者,年代\nx,A,1990", "internal"),
        ("题名,表演者,是否公开\nx,A,\ny,A,是", "internal"),
    ],
)
def test_a_sheet_that_asks_for_secrecy_gets_it(office, sheet, access):
    read(office, sheet)
    assert office.clips.get("x").access == access


def test_those_who_are_named_do_not_agree_for_the_others(office):
    office.performers.add("艺人甲", agrees_to="all")
    read(office, "题名,表演者,年代\n独舞,艺人甲,1990\n群舞,艺人甲等3人,1990")
    assert office.publish("site", dry_run=True).going["clip"] == ("独舞",)


def test_an_old_register_does_not_bring_back_someone_who_has_withdrawn(archive, location):
    register = "姓名,性别,电话\n艺人甲,女,00000000001\n艺人乙,男,00000000002"
    tapes = "题名,表演者,年代\n独舞,藝人甲,1990\n群舞,艺人乙,1991\n合影,艺人乙,1992"
    read(archive, register), read(archive, tapes)
    archive.consent.withdraw(performer="艺人甲")
    archive.consent.withdraw(clip="合影")
    for sheet in (register, tapes):
        done = read(archive, sheet)
        assert done.changes == () and "Row 2 is left out" in " ".join(done.notes)
    assert "00000000001" not in str(sql(location, "SELECT extra FROM performers"))
    with pytest.raises(ArchiveError, match="has withdrawn"):
        archive.versions.import_file(CLEAN, performer="yiren jia")
    namesake = archive.performers.add("艺人甲")
    assert "has withdrawn" in " ".join(archive.duplicates.warnings("performer", namesake.id))
    assert archive.versions.import_file(CLEAN, performer="艺人甲").is_new


def test_any_attachment_can_be_withdrawn_and_goes_with_anyone_who_is_in_it(archive):
    for name in ("A", "B"):
        archive.performers.add(name)
    archive.sets.add("dance")
    archive.movements.add("step", set="dance")
    for name in ("group.jpg", "lantern.jpg", "B.jpg"):
        Path(name).write_text(f"bytes of {name}")
    archive.attachments.add("group.jpg", movement="step", shows="A; B")
    archive.attachments.add("B.jpg", set="dance", shows="B")
    for owner in ({"set": "dance"}, {"movement": "step"}):
        archive.attachments.add("lantern.jpg", **owner)
    assert archive.consent.withdraw(performer="A").attachments == ("group.jpg",)
    gone = archive.consent.withdraw(attachment="lantern.jpg").attachments
    assert gone == ("lantern-2.jpg", "lantern.jpg")
    assert [file.name for file in archive.attachments.list()] == ["B.jpg"]
    with pytest.raises(ArchiveError, match="withdrawn"):
        archive.attachments.add("lantern.jpg", set="dance")
    assert archive.audit.verify().ok
