import io
import shutil
import stat
import struct
import tarfile
import zlib
from zipfile import ZIP_DEFLATED, ZipInfo

import pytest

from plantcept import PlantceptError
from plantcept.published.archives import unpack


@pytest.fixture
def unpacked(tmp_path):
    """Unpacks an archive, and returns every file that then exists anywhere near."""

    def run(content, name="a.zip"):
        (archive := tmp_path / name).write_bytes(content)
        unpack(archive, tmp_path / "out")
        files = (path for path in tmp_path.rglob("*") if path.is_file() and path != archive)
        return {path.relative_to(tmp_path / "out").as_posix(): path.read_bytes() for path in files}

    return run


def tarred(name, kind=tarfile.REGTYPE):
    buffer, info = io.BytesIO(), tarfile.TarInfo(name)
    info.type, info.linkname, info.size = kind, "..", 3 * (kind == tarfile.REGTYPE)
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(info, io.BytesIO(b"abc"))
    return buffer.getvalue()


def rarred(name, content):
    """RAR 4, without compression."""

    def block(kind, flags, body):
        header = struct.pack("<BHH", kind, flags, 7 + len(body)) + body
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    entry = struct.pack("<IIBIIBBHI", *[len(content)] * 2, 2, zlib.crc32(content), 0, 20, 0x30, len(name), 0x20)
    return (
        b"Rar!\x1a\7\0" + block(0x73, 0, bytes(6)) + block(0x74, 0x8000, entry + name) + content + block(0x7B, 0, b"")
    )


def test_a_wrapped_zip_is_unpacked_and_litter_left_out(unpacked, zipped):
    inner = zipped({"Kale\\v1.2\\a.csv": b"abc", "__MACOSX/Kale/._a.csv": b"", "Kale/.DS_Store": b""})
    assert unpacked(zipped({"Kale.zip": inner, "README": b"hi"})) == {"Kale/v1.2/a.csv": b"abc", "README": b"hi"}


def test_tar(unpacked):
    assert unpacked(tarred("./Kale/a.txt"), "a.tar.gz") == {"Kale/a.txt": b"abc"}


def test_rar(unpacked):
    try:
        files = unpacked(rarred(b"Kale\\a.txt", b"abc"), "a.rar")
    except PlantceptError as error:
        if "needs libarchive" in str(error):
            pytest.skip("this system has no libarchive")
        raise
    assert files == {"Kale/a.txt": b"abc"}


@pytest.mark.parametrize("name", ["../a.txt", "b/../../a.txt", "..\\a.txt", "{tmp}/a.txt", "C:/a.txt", ".. /a.txt"])
@pytest.mark.parametrize("kind", ["zip", "nested.zip", "tgz"])
def test_no_path_leaves_the_folder(unpacked, zipped, tmp_path, name, kind):
    name = name.format(tmp=tmp_path)
    content = tarred(name) if kind == "tgz" else zipped({name: b"abc"})
    with pytest.raises(PlantceptError, match="outside the folder"):
        unpacked(zipped({"b.zip": content}) if kind == "nested.zip" else content, f"a.{kind}")
    assert not list(tmp_path.rglob("a.txt"))


def test_links_and_devices_are_refused(unpacked, zipped):
    link = ZipInfo("up")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    tars = [(tarred("up", kind), "a.tgz") for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE)]
    for content, name in [(zipped({link: b".."}), "a.zip"), *tars]:
        with pytest.raises(PlantceptError, match="is a link"):
            unpacked(content, name)


@pytest.mark.parametrize("nested", [False, True])
def test_a_bomb_is_refused_before_it_is_written(unpacked, zipped, tmp_path, nested):
    bomb = zipped({"zeros": bytes(21_000_000)}, ZIP_DEFLATED)
    with pytest.raises(PlantceptError, match="far more"):
        unpacked(zipped({"b.zip": bomb}, ZIP_DEFLATED) if nested else bomb)
    assert not list(tmp_path.rglob("zeros"))


def test_a_full_disk_is_noticed_before_unpacking(unpacked, zipped, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(PlantceptError, match=r"unpacking a\.zip needs"):
        unpacked(zipped({"a.txt": b"abc"}))


@pytest.mark.parametrize("name", ["a.zip", "a.tgz", "a.rar"])
def test_something_else_under_an_archives_name_gets_one_line(unpacked, name):
    with pytest.raises(PlantceptError, match=name) as error:
        unpacked(b"version https://git-lfs", name)
    assert "\n" not in str(error.value)
