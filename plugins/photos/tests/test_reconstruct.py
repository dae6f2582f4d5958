import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageFilter
from PIL.ExifTags import Base
from plantcept_photos import place, placing, reconstruct, stereo, workflow
from plantcept_photos.frames import read_photo
from plantcept_photos.projects import read_model
from plantcept_photos.simulated import Capture
from scipy.ndimage import binary_dilation, binary_erosion
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import plantcept
from plantcept import OrganClass, PlantceptError, ScansFailedError
from plantcept.cli import main
from plantcept.experiment.listing import scan_paths
from plantcept.simulate import Plant, blade, heading, tube

CLASSES = [OrganClass("stem", 0), OrganClass("leaf", 1, counted=True)]
PHOTOS, BLURRED = 36, 7


def seedling():
    plant = Plant()
    plant.add("stem", tube(np.array([[0, 0, 0], [0, 0, 40], [5, 0, 80.0]]), 4, (0.45, 0.6, 0.28)))
    for azimuth in 0, 160:
        plant.add("leaf", blade((0, 0, 40), heading(azimuth, 25), 55, 28, (0.2, 0.5, 0.15), droop=30))
    return plant


@pytest.fixture(scope="module")
def capture():
    return Capture(seedling(), photos=PHOTOS, height=400)


@pytest.fixture(scope="module")
def made(capture, tmp_path_factory):
    """A folder with untidy photos in pot/, and what the command made of them."""
    root = tmp_path_factory.mktemp("made")
    capture.save(root / "pot")
    for number, path in enumerate(sorted((root / "pot").iterdir())):
        image = Image.open(path)
        exif = image.getexif()
        if number == BLURRED:
            image = image.filter(ImageFilter.GaussianBlur(4))
        elif number % 12 == 3:
            image = image.resize((240, 320), Image.Resampling.LANCZOS)
        elif number % 2:
            image, exif[Base.Orientation] = image.transpose(Image.Transpose.ROTATE_90), 6
        image.copy().save(path, quality=95, exif=exif)
    assert main(["reconstruct", str(root / "pot"), "--out", str(root / "out" / "pot.ply"), "--cube", "20mm"]) == 0
    return root


@pytest.fixture
def again(made, tmp_path, monkeypatch):
    """A copy of that folder, in which neither poses nor a surface may be worked out anew."""
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(placing, "find_poses", never)
    monkeypatch.setattr(stereo, "surface", never)


def never(*_):
    raise RuntimeError("done anew")


def is_wood(cloud):
    return (np.abs(cloud.color / (cloud.color[:, :1] + 1e-6) - (1, 0.85, 0.6)) < 0.1).all(axis=1)


def alignment(scene, capture):
    """The turn that best fits the cameras to the true ones, and their errors in mm after scaling."""
    found = np.array([photo.camera.position for photo in scene.photos])
    true = np.array([capture.cameras[int(photo.name[4:8])].position for photo in scene.photos])
    found, true = found - found.mean(axis=0), true - true.mean(axis=0)
    turn = Rotation.align_vectors(true, found)[0]
    return turn, np.linalg.norm(turn.apply(found) * np.linalg.norm(true) / np.linalg.norm(found) - true, axis=1)


def test_every_sharp_photo_is_placed_where_it_was_taken(capture, again):
    scene = place("pot", "out/.pot.work")
    assert [photo.name for photo in scene.photos] == [f"IMG_{n:04}.jpg" for n in range(PHOTOS) if n != BLURRED]
    assert alignment(scene, capture)[1].mean() < 1
    assert all(photo.moving is None for photo in scene.photos)


def test_the_plant_stands_alone_at_the_origin_in_millimetres(capture, again):
    cloud, truth = plantcept.read("out/pot.ply"), capture.surface(CLASSES, 20_000).coord
    assert (cloud.unit, cloud.up) == ("mm", "+z")
    assert cloud.coord[:, 2].max() == pytest.approx(truth[:, 2].max(), rel=0.04)
    turned = alignment(place("pot", "out/.pot.work"), capture)[0].apply(cloud.coord)
    assert (KDTree(truth).query(turned)[0] < 3).mean() > 0.95
    assert (KDTree(turned).query(truth)[0] < 3).mean() > 0.95


def test_without_a_reference_the_file_has_no_unit_and_takes_none(again):
    in_mm = plantcept.read("out/pot.ply")
    (path,) = reconstruct("pot", out="out", picture=True)
    cloud = plantcept.read(path)
    assert (cloud.unit, cloud.up, len(cloud)) == (None, "+z", len(in_mm))
    assert path.with_name("pot.cloud.png").exists()
    with pytest.raises(PlantceptError, match="its scale is arbitrary, and not mm"):
        plantcept.read(path, unit="mm")
    reconstruct("pot", out="out", scale=f"0,0,0 to 0,0,{cloud.coord[:, 2].max()}=0.5m")
    assert plantcept.read(path).coord[:, 2].max() == pytest.approx(500)


def test_a_copy_takes_no_unit_either_until_it_is_scaled(again, tmp_path):
    (path,) = reconstruct("pot", out="out")
    plantcept.write(plantcept.read(path)[::2], "copy.ply")
    plantcept.write(plantcept.read(path)[::2], "copy.laz")
    for copy in ("copy.ply", "copy.laz", *plantcept.clean("copy.ply", upright=True, out="cleaned")):
        with pytest.raises(PlantceptError, match="its scale is arbitrary, and not mm"):
            plantcept.read(copy, unit="mm")
    plantcept.write(replace(plantcept.read(path), unit="mm"), "scaled.ply")
    assert plantcept.read("scaled.ply", unit="cm").crs is None
    (tmp_path / "theirs.ply").write_bytes(path.read_bytes().replace(b"element", b"comment CloudCompare\nelement", 1))
    plantcept.write(plantcept.read("theirs.ply"), "copy.ply")
    assert plantcept.read("copy.ply", unit="mm").unit == "mm"


def test_a_reference_that_is_not_there_fails_and_changes_nothing(again, tmp_path):
    before = (tmp_path / "out/pot.ply").read_bytes()
    with pytest.raises(PlantceptError, match="distance from its axis varies"):
        reconstruct("pot", out="out", scale="orbit=300mm")
    (kept,) = tmp_path.glob("out/.pot.work/*/stereo.ply")
    surface = plantcept.read(kept)
    plantcept.write(surface[~is_wood(surface)], kept)
    with pytest.raises(PlantceptError, match=r"cube, but none was found.*Stand a matt"):
        reconstruct("pot", out="out", cube="3cm")
    assert (tmp_path / "out/pot.ply").read_bytes() == before


def test_a_cube_whose_foot_is_rounded_off_gives_the_same_scale(again, tmp_path):
    height = plantcept.read("out/pot.ply").coord[:, 2].max()
    (kept,) = tmp_path.glob("out/.pot.work/*/stereo.ply")
    surface = plantcept.read(kept)
    low, middle, top = np.quantile(surface.coord[is_wood(surface)], [0.02, 0.5, 0.9], axis=0)
    edge, aside = top[2] - low[2], surface.coord[:, :2] - middle[:2]
    flare = (1 - (surface.coord[:, 2:] - low[2]) / (0.25 * edge)).clip(0, 1)
    surface.coord[:, :2] += 0.5 * flare * aside * (np.hypot(*aside.T) < edge)[:, None]
    plantcept.write(surface, kept)
    (path,) = reconstruct("pot", out="out", cube="40mm")
    assert plantcept.read(path).coord[:, 2].max() == pytest.approx(2 * height, rel=0.03)


def test_work_is_used_again_until_a_photo_changes(again, tmp_path, monkeypatch):
    before = (tmp_path / "out/pot.ply").read_bytes()
    (tmp_path / "out/pot.ply").unlink()
    assert reconstruct("pot", out="out", cube="2cm")[0].read_bytes() == before
    monkeypatch.setattr(workflow, "finish", never)
    reconstruct("pot", out="out", cube="20mm")
    shutil.copy("pot/IMG_0000.jpg", "pot/IMG_0002.jpg")
    with pytest.raises(RuntimeError, match="done anew"):
        reconstruct("pot", out="out", cube="20mm")
    assert not list(tmp_path.glob("out/.pot.work/*"))


def test_a_batch_goes_on_past_a_failure_and_says_the_time_left(again, tmp_path, caplog):
    (tmp_path / "all/few").mkdir(parents=True)
    shutil.copy("pot/IMG_0000.jpg", "all/few")
    shutil.copytree("pot", "all/pot")
    shutil.copytree("pot", "all/twin")
    shutil.copytree("out/.pot.work", "out/.twin.work")
    with pytest.raises(ScansFailedError, match="1 of 3 scans failed:\nfew: too few photos: 1 usable") as failure:
        reconstruct("all", out="out")
    assert "plant 3 of 3, 00:" in caplog.text
    (tmp_path / "out/pot.splats.ply").touch()
    assert [tmp_path / path for path in failure.value.result] == scan_paths(tmp_path / "out")


def test_a_colmap_model_is_taken_as_it_is(again, tmp_path):
    ours = place("pot", "out/.pot.work")
    shutil.copytree(next(tmp_path.glob("out/.pot.work/*/poses")), "project/sparse/0")
    (tmp_path / "project/images").mkdir()
    for photo in ours.photos:
        Image.fromarray(read_photo(tmp_path / "pot" / photo.name).image).save(f"project/images/{photo.name}")
    for theirs, photo in zip(place("project", "work").photos, ours.photos, strict=True):
        assert theirs.camera.position == pytest.approx(photo.camera.position)
        assert np.abs(theirs.image - photo.image.astype(int)).mean() < 5
    (tmp_path / "project/images/IMG_0004.jpg").unlink()
    with pytest.raises(PlantceptError, match=r"IMG_0004\.jpg: cannot be read"):
        place("project", "work")


def test_a_text_model_may_be_saved_by_an_editor_but_not_cut_short(made, tmp_path):
    binary = read_model(next(made.glob("out/.pot.work/*/poses")))
    binary.write_text(tmp_path)
    for path in tmp_path.iterdir():
        path.write_text(path.read_text().replace("IMG_", "grün 2 "), encoding="utf-8-sig", newline="\r\n")
    text = read_model(tmp_path)
    for number in binary.reg_image_ids():
        assert text.image(number).name == binary.image(number).name.replace("IMG_", "grün 2 ")
        assert text.image(number).projection_center() == pytest.approx(binary.image(number).projection_center())
    points = tmp_path / "points3D.txt"
    points.write_bytes(b"\n".join(points.read_bytes().splitlines()[:-100]))
    with pytest.raises(PlantceptError, match="this COLMAP model is damaged"):
        read_model(tmp_path)
    points.write_text("# points", encoding="utf-16")
    with pytest.raises(PlantceptError, match="is not UTF-8"):
        read_model(tmp_path)


def test_a_turntable_is_told_from_its_still_background(tmp_path):
    capture = Capture(seedling(), photos=28, height=400, turntable=True)
    capture.save(tmp_path / "photos")
    scene = place(tmp_path / "photos", tmp_path / "work")
    assert len(scene.photos) == 28 and alignment(scene, capture)[1].mean() < 1
    for photo in scene.photos:
        is_green = photo.image[..., 1] > photo.image[..., [0, 2]].max(axis=2) + 25.0
        assert photo.moving[binary_erosion(is_green)].mean() > 0.99 and photo.moving.mean() < 0.8


def test_photos_of_one_side_are_refused(made, tmp_path):
    for number in [*range(7), *range(PHOTOS // 2, PHOTOS // 2 + 7)]:
        shutil.copy(made / "pot" / f"IMG_{number:04}.jpg", tmp_path)
    with pytest.raises(PlantceptError, match=r"no photo was placed in 2\d\d degrees.*all round"):
        reconstruct(tmp_path, out=tmp_path / "a.ply")


@pytest.mark.parametrize("contrast", [0, 255])
def test_blank_or_unrelated_photos_are_refused(tmp_path, contrast):
    for number, image in enumerate(np.random.default_rng(0).integers(0, contrast + 1, (12, 40, 40), np.uint8)):
        Image.fromarray(image).resize((100, 100)).save(tmp_path / f"{number}.png")
    with pytest.raises(PlantceptError, match=r"only 0 of 12 photos overlap.*10 degrees"):
        reconstruct(tmp_path, out=tmp_path / "a.ply")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cube": "20"}, "--cube must be like 20mm"),
        ({"scale": "orbit=far"}, "--scale must be like"),
        ({"cube": "20mm", "scale": "pot=9cm"}, "not both"),
        ({"method": "magic"}, "--method must be"),
        ({"out": "a.laz"}, r"must be a \.ply file or a folder"),
        ({"out": "theirs.ply"}, "saved by another program"),
    ],
)
def test_bad_options_are_refused_before_any_work(again, tmp_path, options, cause):
    (tmp_path / "theirs.ply").write_text("ply")
    with pytest.raises(PlantceptError, match=cause):
        reconstruct("pot", **{"out": "new", **options})


def test_a_rig_with_masks_gives_one_plant_without_what_they_hide(capture, tmp_path):
    """The masks hide one leaf, and also the floor, the pot and the cube that gives the scale."""
    truth, count = capture.surface(CLASSES, 20_000), PHOTOS // 2
    is_hidden = (truth.segment == 1) & (truth.coord[:, 0] > 8)
    capture.save(tmp_path / "shots")
    for number, camera in enumerate(capture.cameras):
        (folder := tmp_path / "rig" / f"cam{number // count}").mkdir(parents=True, exist_ok=True)
        shutil.copy(tmp_path / "shots" / f"IMG_{number:04}.jpg", folder / f"{number % count}.jpg")
        mask = np.zeros((camera.height, camera.width), bool)
        mask[*camera.project(truth.coord[~is_hidden])[0].astype(int).T[::-1]] = True
        Image.fromarray(binary_dilation(mask, iterations=3)).save(folder / f"{number % count}_mask.png")
    cloud = plantcept.read(*reconstruct(tmp_path / "rig", out=tmp_path / "a.ply", cube="20mm"))
    model = read_model(next(tmp_path.glob(".a.work/*/poses")))
    assert len({(image.name[:4], image.camera_id) for image in model.images.values()}) == model.num_cameras() == 2
    scene = place(tmp_path / "rig", tmp_path / ".a.work")
    named = [replace(photo, name=f"IMG_{number:04}") for number, photo in enumerate(scene.photos)]
    assert len(named) == PHOTOS and not cloud.fields
    turned = alignment(replace(scene, photos=named), capture)[0].apply(cloud.coord)
    is_found = KDTree(turned).query(truth.coord)[0] < 3
    assert is_found[~is_hidden].mean() > 0.9 and is_found[is_hidden & (truth.coord[:, 0] > 15)].mean() < 0.02
