import io
from dataclasses import replace

import numpy as np
import pytest
from packing import flipped, image_file, noise
from PIL import Image

import ferdata
from ferdata import FerdataError, limits
from ferdata.errors import ImageError
from ferdata.images import (
    Framing,
    centre_squares,
    decode,
    in_output_pixels,
    probe,
    render,
    verified_shape,
)

PHOTO = Image.fromarray(noise(9, 11, 3)).resize((90, 70), Image.Resampling.BICUBIC)
JPEG = image_file(PHOTO, "JPEG", quality=95)
ROTATED = Image.Exif()
ROTATED[0x0112] = 6
ODD = {
    "4:2:0": JPEG,
    "4:4:4": image_file(PHOTO, "JPEG", subsampling=0),
    "progressive": image_file(PHOTO, "JPEG", progressive=True),
    "grey": image_file(PHOTO.convert("L"), "JPEG"),
    "CMYK": image_file(PHOTO.convert("CMYK"), "JPEG"),
    "EXIF rotation": image_file(PHOTO, "JPEG", exif=ROTATED),
    "stray bytes": JPEG.replace(b"\xff\xda", b"\0\0\0\xff\xda", 1),
    "PNG": image_file(PHOTO),
    "grey PNG": image_file(PHOTO.convert("L"), dpi=(72, 72)),
    "PNG with a transparent colour": image_file(PHOTO, transparency=(1, 2, 3)),
    "rotated PNG": image_file(PHOTO, exif=ROTATED),
    "palette": image_file(PHOTO.convert("P")),
    "alpha": image_file(PHOTO.convert("RGBA")),
    "BMP": image_file(PHOTO, "BMP"),
    "TIFF": image_file(PHOTO, "TIFF"),
}


@pytest.mark.parametrize("kind", ODD)
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_pixels_equal_pillows(kind, mode):
    out = np.empty((70, 90, len(mode)), np.uint8)
    render(memoryview(ODD[kind]), out)
    assert np.array_equal(
        out.squeeze(), Image.open(io.BytesIO(ODD[kind])).convert("RGB").convert(mode)
    )
    assert verified_shape(ODD[kind]) == probe(ODD[kind]) == decode(ODD[kind]).shape


def test_16_bit_grey_is_scaled_not_clipped():
    assert decode(image_file(np.array([[0, 0x8000, 0xFFFF]], np.uint16))).ravel().tolist() == [
        0,
        128,
        255,
    ]


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"text",
        JPEG[:-900],
        JPEG[:-900] + b"\xff\xd9",
        JPEG[:100],
        ODD["alpha"][:-900],
        ODD["PNG"][:-900],
        flipped(ODD["PNG"], 900),
    ],
    ids=range(8),
)
@pytest.mark.parametrize("function", [verified_shape, decode])
def test_lost_data_is_never_painted_over(data, function):
    with pytest.raises(ImageError):
        function(data)


@pytest.mark.parametrize("kind", ["4:2:0", "PNG", "BMP"])
def test_the_pixel_limit(monkeypatch, kind):
    monkeypatch.setattr(limits, "IMAGE_PIXELS", 6000)
    with pytest.raises(ImageError, match="limit"):
        verified_shape(ODD[kind])


def test_a_size_keeps_the_aspect_ratio_and_takes_the_centre():
    out = np.empty((40, 40, 3), np.uint8)
    render(np.asarray(PHOTO), out, centre_squares(np.array([[70, 90]]))[0])
    assert (
        np.abs(
            out
            - np.asarray(PHOTO.resize((40, 40), Image.Resampling.BILINEAR, (10, 0, 80, 70)), int)
        ).max()
        <= 3
    )


@pytest.mark.parametrize("size", [7, 30, 64, 100, 128])
def test_fine_stripes_do_not_alias_when_shrunk(size):
    stripes, out = (
        np.tile(np.array([0, 255], np.uint8), (256, 128))[..., None],
        np.empty((size, size, 1), np.uint8),
    )
    render(stripes, out, (127.5, 127.5, 256, 0))
    assert np.abs(out[:, 1:-1] - 127.5).max() < 12


@pytest.mark.parametrize("size", [16, 30, 50, 64, 80, 100, 112, 128, 140, 160, 200])
@pytest.mark.parametrize("shape", [(224, 224), (231, 303)])
def test_a_jpeg_decoded_at_any_scale_stays_close_to_pillows_resize(shape, size):
    jpeg, out = (
        image_file(PHOTO.resize(shape[::-1]), "JPEG", quality=95),
        np.empty((size, size, 3), np.uint8),
    )
    render(jpeg, out, centre_squares(np.array([shape]))[0].tolist())
    margin = (shape[1] - shape[0]) / 2
    box = (margin, 0, shape[1] - margin, shape[0])
    expected = np.asarray(
        Image.open(io.BytesIO(jpeg)).resize((size, size), Image.Resampling.BILINEAR, box), int
    )
    assert np.abs(out - expected).mean() < 2 + 64 / size


@pytest.mark.parametrize(
    "square",
    [
        (200, 150, 300, 0),
        (190, 160, 180, 0.6),
        (120, 100, 500, -2),
        (215, 135, 40, 0),
        (200, 150, 700, 0),
    ],
)
@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_points_follow_the_pixels(square, format):
    y, x = np.mgrid[:301, :403]
    spot = (255 * np.exp(-((x - 217) ** 2 + (y - 133) ** 2) / (2 * (square[2] / 40) ** 2))).astype(
        np.uint8
    )
    out = np.empty((64, 64, 1), np.uint8)
    render(image_file(spot, format, quality=98), out, square)
    ((point,),) = in_output_pixels(np.array([[[217.0, 133.0]]]), np.array([square], float), 64)
    y, x = np.mgrid[:64, :64]
    weights = out[..., 0] * (np.hypot(x - point[0], y - point[1]) < 6)
    assert [np.average(x, weights=weights), np.average(y, weights=weights)] == pytest.approx(
        point, abs=0.1
    )


def test_the_aligned_crop_is_jaa_nets_closed_form(converted):
    data = converted("ckplus")[::20]
    for before, after in zip(
        data.array("landmarks"), next(data.batches(99, crop="aligned"))["landmarks"], strict=True
    ):
        anchors = np.array(
            [before[36:42].mean(0), before[42:48].mean(0), before[30], before[48], before[54]]
        )
        cos, sin = (anchors[1] - anchors[0]) / np.linalg.norm(anchors[1] - anchors[0])
        turn = np.array([[cos, -sin], [sin, cos]])
        low, high = (anchors @ turn).min(0), (anchors @ turn).max(0)
        assert after == pytest.approx(
            (before @ turn - (low + high) / 2) * 199 / (2.9 * max(high - low)) + 99.5, abs=1e-3
        )


def test_every_scheme_aligns_alike_and_swapped_eyes_do_not_turn_a_face_over(converted):
    data, framing = converted("rafdb", images="original"), Framing.of(100, "aligned", "rgb")
    five, rows = data.column("landmarks"), np.arange(len(data))
    squares = framing.face_squares({"landmarks": five}, rows)
    swapped = replace(five, values=five.values[:, [1, 0, 2, 4, 3]])
    assert framing.face_squares({"landmarks": swapped}, rows) == pytest.approx(squares)
    others = framing.face_squares({"landmarks": data.column("auto_landmarks")}, rows)
    assert (np.abs(others - squares)[:, :3] / squares[:, 2:3]).max() < 0.12


def test_a_face_crop_is_the_square_round_the_box(converted):
    boxes = next(converted("rafdb", images="original").batches(80, crop="face", size=50))["box"]
    assert (boxes[:, 2:] - boxes[:, :2]).max(1) == pytest.approx(50, abs=1e-3)
    assert (boxes[:, 2:] + boxes[:, :2]) / 2 == pytest.approx(24.5, abs=1e-3)


@pytest.mark.parametrize("crop", ["none", "face", "aligned"])
@pytest.mark.parametrize(("dataset", "layout"), [("ckplus", "peak-only"), ("affectnet", "2017")])
def test_convert_and_batches_crop_alike(converted, dataset, layout, crop):
    batch = next(converted(dataset, layout).batches(999, size=40, crop=crop))
    stored = converted(dataset, layout, size=40, crop=crop)
    assert np.array_equal(batch["image"], stored.array("image"))
    assert np.array_equal(batch["landmarks"], stored.array("landmarks"))


def test_a_sample_without_geometry_is_never_dropped_or_passed_in_silence(converted, tmp_path):
    data = converted("disfa")
    with pytest.raises(
        FerdataError, match="1 sample without usable landmarks or a box: SN031_0006"
    ):
        data.batches(8, crop="aligned")
    assert (
        sum(
            len(batch["image"])
            for batch in data[data.croppable()].batches(99, crop="aligned", size=16)
        )
        == len(data) - 1
    )
    cropped = ferdata.open(
        *ferdata.convert(data.path, tmp_path / "out.h5", crop="aligned", size=16)
    )
    assert cropped.excluded == {"SN031_0006": "it has no landmarks or box to crop by"}
