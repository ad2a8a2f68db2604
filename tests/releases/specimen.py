"""Keeps what a release offers and what it stores, for every later release to be tested against.

`make freeze` runs this with the release's own code on the path. All motion here is synthetic.
"""

import contextlib
import json
import lzma
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

from archive import Archive
from archive.media import tracking
from tests.engine.filming import filmed, on_template
from tests.formats.samples import AMC, ASF, FBX, gltf
from tests.releases import surface

KEPT = surface.ROOT / "tests/data/releases"
STEPS = [{"ref": "sway", "repeat": 2}, {"ref": "lunge", "mirror": True, "hold": "1c"}]
EDITS = [  # the new clip's name, the operation, its sources and its options
    ("stride", "trim", ["run"], {"to": "1.5s"}),
    ("sway", "trim", ["sway-step"], {"to": "3s"}),
    ("curve", "path", ["stride"], {"arc": 4}),
    ("leaning", "correct", ["curve"], {}),
    ("landed", "correct", ["jump"], {"contact": ["left-foot=on 0s-0.2s"], "gravity": 9}),
    ("phrase", "splice", ["lunge", "clean"], {}),
    ("mixed", "blend", ["sway", "lunge"], {"share": 0.3}),
    ("layered", "blend", ["sway", "lunge"], {"part": "arms", "timing": "loop"}),
    ("looped", "repeat", ["stride"], {}),
    ("quick", "retime", ["stride"], {"key": ["1s=0.7s"], "fps": 24}),
    ("placed", "place", ["stride"], {"position": "1,2", "facing": 30}),
    ("posed", "pose", ["sway"], {"at": "2s", "shift": "0,-0.1,0", "fade": "1s"}),
    ("dragged", "drag", ["sway"], {"joint": "head", "at": "2s", "by": "0,-0.1,0", "sigma": "1s"}),
    ("pushed", "push", ["sway"], {"joint": "chest", "at": "1s", "impulse": "0,0,10"}),
    ("mirrored", "mirror", ["clean"], {}),
    ("smoothed", "smooth", ["stride"], {"gains": "1,1,0,0,0"}),
    ("moved", "retarget", ["sway", "clean"], {}),
    ("reverted", "revert", ["stride"], {}),
    ("laden", "prop", ["sway"], {"mass": 20, "size": 0.5, "from_": "1s"}),
    ("gripping", "prop", ["sway"], {"mass": 2, "size": 0.4, "grip": True}),
    ("tossed", "toss", ["gripping"], {"at": "1s", "height": 0.5, "spin": 1}),
    ("rolled", "roll", ["gripping"], {"round": "waist"}),
    ("spun", "spin", ["gripping"], {}),
    ("swung", "swing", ["gripping"], {"hand": "left"}),
    ("levelled", "level", ["stride"], {}),
    ("planted", "plant", ["smoothed"], {}),
    ("couple", "join", ["stride", "placed"], {}),
]


def fill(archive):
    """Every operation, and an import of every format."""
    versions = archive.versions
    files = {"leg.asf": ASF, "leg.amc": AMC, "arm.gltf": gltf()[0], "stick.fbx": FBX}
    for name, data in files.items():
        Path(name).write_bytes(data)
    for path in (*list(files)[1:], surface.ROOT / "tests/data/bvh-dialects/clean.bvh"):
        versions.import_file(path, {"origin": "synthetic"})
    for name in ("run", "sway-step", "lunge", "jump"):
        text = (surface.ROOT / f"seeds/demo/stand-in-{name}.toml").read_text("utf-8")
        Path(f"{name}.toml").write_text(f"fps = 30\n{text}", "utf-8")  # keeps the specimen small
        versions.import_file(f"{name}.toml", operation="keyframes")
    seen = filmed(on_template(versions.motion("lunge")[:30]))
    Path("film.mp4").write_bytes(b"No video: a replay starts from the landmarks.")
    with mock.patch.object(tracking, "track", return_value=tracking.Tracked(seen, "synthetic")):
        versions.import_file("film.mp4", {"height": 1.7, "origin": "synthetic"})
    for name, operation, sources, options in EDITS:
        versions.derive(operation, sources, options, name=name)
    archive.sequences.add("suite", tempo=96, dancers=[{"steps": STEPS}])
    archive.sequences.render("suite")
    sections = [{"name": "first", "counts": 4, "parts": ["sway"]}]
    dancers = [{"name": "1"}, {"name": "2", "position": "2,0"}]
    archive.sequences.add("staged", tempo=96, dancers=dancers, sections=sections)
    archive.sequences.render("staged")


def write(commit):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        facts = "".join(f"{line}\n" for line in sorted(surface.describe()))
        (kept := Path("kept")).mkdir()
        with Archive(kept / "archive.db", create=True) as archive:
            fill(archive)
            made = [v for c in archive.clips.list() for v in archive.clips.versions(c.name)]
            archive.bags.pack(kept / "bag")
            archive.sequences.write_file("staged", kept / "staged.toml")
            archive.publish("site")
            shutil.copy("site/.published.json", kept / "published.json")
        (kept / "operations.json").write_text(json.dumps([v.operation for v in made]))
        (KEPT / f"{commit}.public.txt.xz").write_bytes(lzma.compress(facts.encode()))
        shutil.make_archive(str(KEPT / commit), "xztar", kept)


if __name__ == "__main__":
    write(sys.argv[1])
