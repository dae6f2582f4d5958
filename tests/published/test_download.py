import hashlib
import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import plantcept
from plantcept import DatasetNotFoundError, PlantceptError
from plantcept.cli import main
from plantcept.published.staging import Staging

FILES = {"Kale/a.xyz": random.Random(0).randbytes(300_000), "Kale/b.xyz": b"1 2 3\n", "notes.md": b"theirs"}
CHUNK = 1 << 16


@pytest.fixture
def root(tmp_path, kale, server, zipped):
    server.body = zipped(FILES)
    return tmp_path / "kale"


def visible(root):
    paths = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
    return {path.as_posix(): (root / path).read_bytes() for path in paths if not path.parts[0].startswith(".")}


def expect_checksum(kale, content, confirmed=True):
    kale.downloads = (
        replace(kale.downloads[0], sha256=hashlib.sha256(content).hexdigest(), sha256_confirmed=confirmed),
    )


def test_the_command_fetches_once_into_the_default_folder(root, kale, server, monkeypatch, capsys):
    monkeypatch.setenv("PLANTCEPT_DATA", str(root.parent))
    expect_checksum(kale, server.body)
    assert main(["download", "kale"]) == 0
    assert visible(root) == FILES and not Staging(root).folder.exists()
    assert main(["download", "kale", "--data", str(root)]) == 0
    assert server.ranges == [None]
    assert "2 scans" in capsys.readouterr().out


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_connection_goes_on(root, server, resumes):
    server.cuts, server.resumes = [CHUNK, CHUNK], resumes
    plantcept.download("kale", data=root)
    assert visible(root) == FILES
    assert server.ranges == [None, f"bytes={CHUNK}-", f"bytes={(1 + resumes) * CHUNK}-"]


@pytest.mark.parametrize("changes", [False, True])
def test_a_later_command_resumes_unless_the_file_has_changed(root, server, zipped, changes):
    server.cuts = [2 * CHUNK, 0, 0, 0]
    with pytest.raises(PlantceptError, match=r"goes on from where it stopped.*Ask for kale\.zip"):
        plantcept.download("kale", data=root)
    assert visible(root) == {}
    files = {"new.xyz": random.Random(1).randbytes(300_000)} if changes else FILES
    server.body = zipped(files) if changes else server.body
    plantcept.download("kale", data=root)
    assert visible(root) == files and server.ranges[4:] == [f"bytes={2 * CHUNK}-"]


def test_a_wrong_checksum_is_refused_and_the_next_try_starts_afresh(root, kale, server):
    expect_checksum(kale, good := server.body)
    server.body = good.replace(b"theirs", b"broken")
    with pytest.raises(PlantceptError, match="SHA-256"):
        plantcept.download("kale", data=root)
    assert visible(root) == {}
    server.body = good
    plantcept.download("kale", data=root)
    assert visible(root) == FILES and server.ranges == [None, None]


def test_an_unconfirmed_checksum_only_warns(root, kale, caplog):
    expect_checksum(kale, b"", confirmed=False)
    plantcept.download("kale", data=root)
    assert visible(root) == FILES and "SHA-256" in caplog.text


def test_a_damaged_archive_is_fetched_again(root, server):
    good, server.body = server.body, server.body.replace(b"theirs", b"broken")
    with pytest.raises(PlantceptError, match="damaged"):
        plantcept.download("kale", data=root)
    assert visible(root) == {}
    server.body = good
    plantcept.download("kale", data=root)
    assert visible(root) == FILES


@pytest.mark.parametrize(("status", "kind", "words"), [(404, "text/plain", "404"), (200, "text/html", "a web page")])
def test_a_refusal_points_to_the_browser(root, server, status, kind, words):
    server.statuses, server.content_type = [status], kind
    with pytest.raises(PlantceptError, match=rf"{words}.*Ask for kale\.zip\. Put it in .*kale"):
        plantcept.download("kale", data=root)


def test_a_source_that_needs_a_browser_says_what_to_get_and_where_to_put_it(root, kale, server, zipped):
    kale.downloads = ()
    with pytest.raises(PlantceptError, match=r"Ask for kale\.zip\. Put it in .*kale"):
        plantcept.download("kale", data=root)
    (root / "holiday.zip").write_bytes(holiday := zipped({"beach.jpg": b"sand"}))
    with pytest.raises(PlantceptError, match=r"holiday\.zip does not hold this dataset"):
        plantcept.download("kale", data=root)
    (root / "saved.zip").write_bytes(server.body)
    plantcept.download("kale", data=root)
    assert visible(root) == FILES | {"saved.zip": server.body, "holiday.zip": holiday} and server.ranges == []


def test_the_users_files_are_used_and_never_replaced(root, kale, server, caplog):
    (root / "Kale").mkdir(parents=True)
    (root / "notes.md").write_bytes(b"mine")
    (root / "kale.zip").write_bytes(b"half")
    expect_checksum(kale, server.body)
    with pytest.raises(PlantceptError, match=r"Move .*kale\.zip away"):
        plantcept.download("kale", data=root)
    assert visible(root) == {"notes.md": b"mine", "kale.zip": b"half"}
    (root / "kale.zip").write_bytes(server.body)
    plantcept.download("kale", data=root)
    assert visible(root) == FILES | {"notes.md": b"mine", "kale.zip": server.body}
    assert "notes.md" in caplog.text and server.ranges == []


@pytest.mark.parametrize("survives", range(6))
def test_a_stop_at_any_rename_leaves_no_dataset_and_is_made_good(root, kale, server, monkeypatch, survives):
    rename, allowed = Path.rename, iter(range(survives))

    def stopping(path, target):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        return rename(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", stopping)
        patch.setattr(shutil, "rmtree", lambda *_, **__: None)  # as after a kill, nothing is cleared up
        plantcept.download("kale", data=root)
    with pytest.raises(DatasetNotFoundError):
        kale(root).scans()
    plantcept.download("kale", data=root)
    assert visible(root) == FILES and server.ranges.count(None) == 1


def test_a_full_disk_is_noticed_before_fetching(root, monkeypatch):
    usage = shutil.disk_usage(root.parent)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(PlantceptError, match=r"fetching kale\.zip needs 0\.1 GB"):
        plantcept.download("kale", data=root)


def test_two_downloads_do_not_share_a_folder(root):
    with Staging(root).claimed(), pytest.raises(PlantceptError, match="another download"):
        plantcept.download("kale", data=root)


def test_an_unexpected_layout_is_kept_and_reported(root, server, zipped):
    server.body = zipped({"a.obj": b"v"})
    with pytest.raises(DatasetNotFoundError, match=r"expected scans as \.xyz, but found 1 other file, such as a\.obj"):
        plantcept.download("kale", data=root)
    assert visible(root) == {"a.obj": b"v"}


def test_simulated_plants_need_no_download(tmp_path):
    assert plantcept.download("strawberry-sim", data=tmp_path / "new") is None
    assert not (tmp_path / "new").exists()
