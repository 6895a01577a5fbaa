import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from ripeness.files import atomic, unique_stems
from ripeness.photos import PhotoError, list_photos, open_photo, photo_size

COLOURS = np.array([[[200, 40, 40], [40, 160, 60]], [[40, 60, 200], [128, 128, 128]]], np.uint8)
CLEAN = Image.fromarray(COLOURS).resize((96, 64), Image.Resampling.NEAREST)
# How a camera stores the picture for each EXIF orientation.
T = Image.Transpose
STORED = {
    2: T.FLIP_LEFT_RIGHT,
    3: T.ROTATE_180,
    4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE,
    6: T.ROTATE_90,
    7: T.TRANSVERSE,
    8: T.ROTATE_270,
}


def assert_clean(path, expected=COLOURS):
    photo = open_photo(path)
    assert (photo.mode, photo.size, photo_size(path)) == ("RGB", CLEAN.size, CLEAN.size)
    assert np.abs(np.asarray(photo)[16::32, 24::48].astype(int) - expected).max() <= 5


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "heic", "tiff"])
@pytest.mark.parametrize("orientation", STORED)
def test_rotated_photos_come_upright(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    CLEAN.transpose(STORED[orientation]).save(tmp_path / f"a.{suffix}", exif=exif.tobytes())
    assert_clean(tmp_path / f"a.{suffix}")
    assert not open_photo(tmp_path / f"a.{suffix}").getexif()


@pytest.mark.parametrize(
    ("mode", "name"), [("CMYK", "a.JPG"), ("CMYK", "a.tif"), ("RGBA", "a.png"), ("RGB", "a.avif")]
)
def test_modes(tmp_path, mode, name):
    CLEAN.convert(mode).save(tmp_path / name)
    assert_clean(tmp_path / name)


@pytest.mark.parametrize("palette", [False, True])
def test_transparent_parts_turn_white(tmp_path, palette):
    image = CLEAN.convert("RGBA")
    image.paste((0, 0, 0, 0), (0, 0, 48, 32))
    (image.quantize() if palette else image).save(tmp_path / "a.png")
    expected = COLOURS.copy()
    expected[0, 0] = 255
    assert_clean(tmp_path / "a.png", expected)


@pytest.mark.parametrize(("depth", "scale"), [(np.uint8, 1), (np.uint16, 257)])
def test_grey_keeps_its_tones(tmp_path, depth, scale):
    Image.fromarray(np.asarray(CLEAN)[..., 1].astype(depth) * scale).save(tmp_path / "a.png")
    assert_clean(tmp_path / "a.png", COLOURS[..., [1, 1, 1]])


def display_p3():
    """The sRGB profile with Display P3's primaries."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.2920, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for tag, xyz in primaries.items():
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(value * 65536) for value in xyz))
    return bytes(profile)


@pytest.mark.parametrize("suffix", ["jpg", "png", "heic"])
def test_wide_gamut_becomes_srgb(tmp_path, suffix):
    (tmp_path / "p3.icc").write_bytes(display_p3())
    wide = ImageCms.profileToProfile(CLEAN, ImageCms.createProfile("sRGB"), str(tmp_path / "p3.icc"))
    assert np.abs(np.asarray(wide).astype(int) - np.asarray(CLEAN)).max() > 15
    wide.save(tmp_path / f"a.{suffix}", icc_profile=display_p3(), quality=98)
    assert_clean(tmp_path / f"a.{suffix}")


def test_a_pil_image_is_left_as_it_was():
    image = CLEAN.copy()
    assert open_photo(image, 48).size == (48, 32)
    assert image.size == CLEAN.size


@pytest.mark.parametrize(("content", "cause"), [(b"", "is empty"), (b"day,stage\n", "is not a photo")])
def test_other_files_are_named(tmp_path, content, cause):
    (tmp_path / "odd.jpg").write_bytes(content)
    with pytest.raises(PhotoError, match=f"odd.jpg {cause}"):
        open_photo(tmp_path / "odd.jpg")


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "heic"])
@given(share=st.floats(0.01, 0.9))
def test_a_cut_off_file_is_named(tmp_path_factory, suffix, share):
    path = tmp_path_factory.mktemp("cut") / f"cut.{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(PhotoError, match=path.name):
        open_photo(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [11_000, 60_000])
def test_a_huge_photo_is_refused_from_its_header(tmp_path, side):
    CLEAN.save(tmp_path / "huge.png")
    data = bytearray((tmp_path / "huge.png").read_bytes())
    struct.pack_into(">2I", data, 16, side, side)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    (tmp_path / "huge.png").write_bytes(data)
    with pytest.raises(PhotoError, match=r"huge\.png is over the limit of 120"):
        open_photo(tmp_path / "huge.png")


def test_folders_give_their_photos_once(tmp_path):
    for name in ["b.JPG", "sub/a.heic", ".hidden.jpg", "__MACOSX/b.jpg", "Thumbs.db"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    assert list_photos([tmp_path, tmp_path / "b.JPG"]) == [tmp_path / "b.JPG", tmp_path / "sub/a.heic"]


@given(st.lists(st.sampled_from(["a.jpg", "A.png", "x/a.jpg", "a-2.jpg", "A-3.jpg", "b.jpg"]), max_size=8))
def test_stems_never_collide(names):
    assert len({stem.lower() for stem in unique_stems([Path(name) for name in names])}) == len(names)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(OSError), atomic(tmp_path / "a") as partial:
        partial.write_text("half")
        raise OSError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


NOISE = Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 96, 3), dtype=np.uint8))
JPEGS = [{}, {"progressive": True}, {"restart_marker_rows": 1}]


@pytest.mark.parametrize("options", JPEGS)
@pytest.mark.parametrize("trailer", [b"", b"\0\0\xff\x19\0\x10" + b"x" * 99])
def test_a_jpeg_needs_no_end_marker(tmp_path, options, trailer):
    NOISE.save(tmp_path / "whole.jpg", **options)
    (tmp_path / "a.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:-2] + trailer)
    for side in (None, 40):
        assert open_photo(tmp_path / "a.jpg", side) == open_photo(tmp_path / "whole.jpg", side)


@pytest.mark.parametrize("options", JPEGS)
def test_a_jpeg_that_lacks_pixels_is_refused_wherever_it_was_cut(tmp_path, options):
    NOISE.save(tmp_path / "a.jpg", **options)
    whole = (tmp_path / "a.jpg").read_bytes()
    markers = [place for place in range(len(whole) - 9) if whole[place] == 255 and whole[place + 1]]
    for end in (*markers, *range(700, len(whole) - 9, 97), len(whole) - 9):
        (tmp_path / "a.jpg").write_bytes(whole[:end])
        with pytest.raises(PhotoError):
            open_photo(tmp_path / "a.jpg")


@pytest.mark.parametrize("profile", [b"not a profile", display_p3()[:200]], ids=["text", "cut"])
def test_a_damaged_profile_is_taken_for_srgb(tmp_path, profile):
    CLEAN.save(tmp_path / "a.jpg", icc_profile=profile)
    assert_clean(tmp_path / "a.jpg")


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "tiff"])
def test_an_animation_is_not_one_photo(tmp_path, suffix):
    CLEAN.save(tmp_path / f"a.{suffix}", save_all=True, append_images=[NOISE.copy()])
    with pytest.raises(PhotoError, match="animation"):
        open_photo(tmp_path / f"a.{suffix}")


@pytest.mark.parametrize("kind", ["MPO", "TIFF"])
def test_a_photo_with_a_preview_is_one_photo(tmp_path, kind):
    CLEAN.save(tmp_path / "a", kind, save_all=True, append_images=[NOISE.resize((24, 16))])
    assert_clean(tmp_path / "a")
