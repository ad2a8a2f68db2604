import gzip
import io
import zipfile

import pytest
from PIL import Image

from archive import ArchiveError
from archive.engine.readers.captures import SUFFIXES, read_capture
from archive.engine.readers.file_kinds import kind_of
from archive.engine.readers.text import decode
from tests.formats.samples import ASF, FBX, gltf
from tests.motions import CLEAN


def zipped(name):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as packed:
        packed.writestr(name, b"\xff" * 9)
    return file.getvalue()


def picture(format):
    Image.new("RGB", (2, 2)).save(file := io.BytesIO(), format)
    return file.getvalue()


FILES = [
    (zipped("take.bvh"), "a zip file"),
    (zipped("scene.usdc"), "a USD file"),
    (zipped("[Content_Types].xml"), "an office document"),
    (gzip.compress(b"HIERARCHY"), "a compressed file"),
    (picture("pdf"), "a PDF"),
    *((picture(format), "an image") for format in ("png", "jpeg", "gif", "tiff", "bmp", "webp")),
    (b"BLENDER-v402\xff", "a Blender file"),
    (b"#usda 1.0\n", "a USD file"),
    (b'\xef\xbb\xbf<?xml version="1.0"?>\n<COLLADA>', "a COLLADA file"),
    (b"\0\0\0\x20ftypisom\xff", "a video"),
    (b"<!DOCTYPE html>", "a web page"),
]


@pytest.mark.parametrize(("data", "name"), FILES, ids=[name for _, name in FILES])
def test_another_kind_of_file_is_named_whatever_it_is_read_as(data, name):
    for format in set(SUFFIXES.values()):
        with pytest.raises(ArchiveError, match=f"^This is {name}"):
            read_capture(format, data, [ASF], "utf-8", None, None)


def test_a_capture_with_the_wrong_suffix(shell, tmp_path):
    for name, data, format in (("a.bvh", FBX, "fbx"), ("b.amc", gltf()[0], "gltf")):
        (tmp_path / name).write_bytes(data)
        assert f"--format {format}" in " ".join(shell("import", name, status=1).output.split())
    assert shell.json("import", "b.amc", "--format", "gltf")["versions"][0]["frames"] == 31


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (picture("pdf"), "a PDF"),
        (bytes(range(256)), "binary file"),
        ("名称,舞者\n".encode("gbk"), "with 'encoding'"),
        ("name,一\n".encode("utf-16"), "with 'encoding'"),
    ],
    ids=["pdf", "unknown", "gbk", "utf-16"],
)
def test_only_text_is_said_to_have_another_encoding(data, cause):
    with pytest.raises(ArchiveError, match=cause):
        decode(data)


def test_no_bvh_passes_for_another_kind():
    kinds = {
        path.name: kind_of(path.read_bytes())
        for path in CLEAN.parent.glob("*/*.bvh")
        if "refuse" not in path.parts
    }
    assert len(kinds) > 10 and all(not kind or kind.format == "bvh" for kind in kinds.values())
