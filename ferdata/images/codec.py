"""Image files to pixels and back. Pixels are uint8, H x W x C, and equal to Pillow's.

Decoding applies no EXIF rotation: released landmarks and boxes belong to the stored pixels.
"""

import base64
import io
import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from ferdata import limits
from ferdata.errors import ImageError

Pixels = NDArray[np.uint8]
Encoded = bytes | memoryview
Source = Encoded | Pixels
Shape = tuple[int, int, int]

JPEG_QUALITY = 95
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "GIF", "WEBP", "PPM")
_GREY_MODES = ("1", "L", "LA", "I", "F", "I;16", "I;16B", "I;16L")
_JPEG_CHANNELS = {"Gray": 1, "YCbCr": 3, "RGB": 3}
_COLOURS = {1: "GRAY", 3: "RGB"}
_EXIF_WITHIN = 256  # bytes from the start of a JPEG
_SMALLEST_REDUCED = 16  # below this, the decoder's choice of scale is ambiguous
_EIGHTHS = (
    1,
    2,
    4,
    5,
    8,
)  # the decoder's other scales are slower than the next larger one and smoothing
# 8 bits of grey or RGB, with no transparency, animation or colour profile.
_PLAIN_PNG = re.compile(
    rb"\x89PNG\r\n\x1a\n.{4}IHDR(.{4})(.{4})\x08([\0\2])(?:(?!tRNS|acTL|iCCP|cHRM|eXIf).){0,500}?IDAT",
    re.DOTALL,
)
# Pillow would paint the rest of such a JPEG grey and say nothing.
_LOST_DATA = re.compile("premature end|bad huffman|bad arithmetic|instead of RST", re.IGNORECASE)


def probe(source: Source) -> Shape:
    """Height, width and channels (1 or 3), from the header alone."""
    if isinstance(source, np.ndarray):
        return source.shape[0], source.shape[1], source.shape[2]
    if shape := _plain_jpeg_shape(source) or _plain_png_shape(source):
        return shape
    with _opened(source) as image:
        return image.height, image.width, 1 if image.mode in _GREY_MODES else 3


def verified_shape(data: Encoded) -> Shape:
    """The image's shape, once all of its data is known to decode."""
    shape = _plain_jpeg_shape(data)
    if (
        shape and _decode_jpeg(data, "GRAY", 1, 1) is not None
    ):  # at 1/8 scale, every bit is still read
        return shape
    return probe(_decode_other(data))


def decode(data: Encoded, out: Pixels | None = None) -> Pixels:
    """The pixels in their own channels, or straight in `out` if that has room for just them."""
    if shape := _plain_jpeg_shape(data):
        if out is not None and out.shape[:2] == shape[:2] and out.shape[2] >= shape[2]:
            if _decode_jpeg(data, _COLOURS[out.shape[2]], 0, 0, out) is not None:
                return out
        elif (
            pixels := _decode_jpeg(data, _COLOURS[shape[2]], 0, 0, _unaligned(shape))
        ) is not None:
            return pixels
    return _decode_other(data)


def decode_reduced(data: Encoded, most: float, most_channels: int) -> tuple[Pixels, float]:
    """The pixels, and how many times smaller they are. A small or grey JPEG is quicker."""
    if shape := _plain_jpeg_shape(data):
        height, width, channels = shape
        least = 8 / min(most, height / _SMALLEST_REDUCED, width / _SMALLEST_REDUCED)
        eighths = _EIGHTHS[bisect_left(_EIGHTHS, min(least, 8))]
        smallest = (-(-height * eighths // 8), -(-width * eighths // 8)) if eighths < 8 else (0, 0)
        colours = _COLOURS[min(channels, most_channels)]
        if (pixels := _decode_jpeg(data, colours, *smallest, _unaligned(shape))) is not None:
            return pixels, 8 / eighths
    return _decode_other(data), 1


def is_turned(data: Encoded) -> bool:
    """Whether a camera marked the image to be shown turned or mirrored."""
    if b"Exif" not in bytes(data[:_EXIF_WITHIN]):
        return False
    with _opened(data) as image:
        return image.getexif().get(ExifTags.Base.Orientation, 1) in range(2, 9)


def upright(data: Encoded) -> Pixels:
    """The pixels as a viewer shows them."""
    channels = verified_shape(data)[2]
    with _opened(data) as image:
        return from_pillow(ImageOps.exif_transpose(image).convert("L" if channels == 1 else "RGB"))


def encode_jpeg(pixels: Pixels) -> bytes:
    grey = pixels.shape[2] == 1
    return bytes(
        simplejpeg.encode_jpeg(
            np.ascontiguousarray(pixels),
            JPEG_QUALITY,
            "GRAY" if grey else "RGB",
            "Gray" if grey else "444",
        )
    )


def encode_png(pixels: Pixels) -> bytes:
    file = io.BytesIO()
    to_pillow(pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()


def data_uri(pixels: Pixels) -> str:
    """A small JPEG to embed in a page."""
    file = io.BytesIO()
    to_pillow(pixels).save(file, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()


def to_pillow(pixels: Pixels) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def from_pillow(image: Image.Image) -> Pixels:
    return np.asarray(image).reshape(image.height, image.width, -1)


def _plain_jpeg_shape(data: Encoded) -> Shape | None:
    """The shape of a JPEG that simplejpeg decodes exactly as Pillow does."""
    if data[:2] != b"\xff\xd8":
        return None
    try:
        height, width, colours, _ = simplejpeg.decode_jpeg_header(data)
    except ValueError, KeyError:
        return None
    check_size(width, height)
    return (height, width, _JPEG_CHANNELS[colours]) if colours in _JPEG_CHANNELS else None


def _decode_jpeg(
    data: Encoded, colours: str, height: int, width: int, out: Pixels | None = None
) -> Pixels | None:
    """None for a harmless oddity, such as stray bytes between markers, which is left to Pillow."""
    try:
        pixels: Pixels = simplejpeg.decode_jpeg(
            data, colours, min_height=height, min_width=width, buffer=out
        )
    except ValueError as error:
        if _LOST_DATA.search(str(error)):
            raise ImageError(f"the image does not decode ({error})") from error
        return None
    return pixels


def _unaligned(shape: Shape) -> Pixels:
    """Room for an image. To an aligned address the decoder writes past the cache, and slowly."""
    return np.empty(math.prod(shape) + 1, np.uint8)[1:]


def _plain_png_shape(data: Encoded) -> Shape | None:
    """The shape of a PNG that OpenCV decodes exactly as Pillow does, and without remarks."""
    if not (header := _PLAIN_PNG.match(data)):
        return None
    width, height = int.from_bytes(header[1]), int.from_bytes(header[2])
    check_size(width, height)
    return (height, width, 3 if header[3] == b"\2" else 1) if width and height else None


def _decode_other(data: Encoded) -> Pixels:
    shape = _plain_png_shape(data)
    if (
        shape
        and (pixels := cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))
        is not None
    ):
        return np.asarray(
            pixels if shape[2] == 1 else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), np.uint8
        ).reshape(shape)
    return _decode_with_pillow(data)


def _decode_with_pillow(data: Encoded) -> Pixels:
    with _opened(data) as image:
        if image.mode.startswith("I"):  # convert() would clip 16 bits to white
            return np.asarray(np.asarray(image).clip(0, 65535)[..., None] >> 8, np.uint8)
        image.info.pop("transparency", None)
        mode = "L" if image.mode in _GREY_MODES else "RGB"
        return from_pillow(image if image.mode == mode else image.convert(mode))


@contextmanager
def _opened(data: Encoded) -> Iterator[Image.Image]:
    if not len(data):
        raise ImageError("the image file is empty")
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            check_size(*image.size)
            yield image
    except ImageError:
        raise
    except UnidentifiedImageError as error:
        raise ImageError("the image does not decode (it is of no known image type)") from error
    except Exception as error:  # Pillow's plugins raise all manner of things on bad bytes
        raise ImageError(f"the image does not decode ({error})") from error


def check_size(width: int, height: int) -> None:
    if width * height > limits.IMAGE_PIXELS:
        raise ImageError(
            f"the image has {width}x{height} pixels, past the limit of {limits.IMAGE_PIXELS:,}"
        )
