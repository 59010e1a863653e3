"""Decode, crop, align and resize. The geometry follows the pixels."""

from ferdata.images.codec import (
    Pixels,
    Shape,
    Source,
    data_uri,
    decode,
    encode_jpeg,
    encode_png,
    is_turned,
    probe,
    to_pillow,
    upright,
    verified_shape,
)
from ferdata.images.framing import CROPS, Framing, centre_squares, eye_angles, in_output_pixels
from ferdata.images.render import plane, render, render_whole

__all__ = [
    "CROPS",
    "Framing",
    "Pixels",
    "Shape",
    "Source",
    "centre_squares",
    "data_uri",
    "decode",
    "encode_jpeg",
    "encode_png",
    "eye_angles",
    "in_output_pixels",
    "is_turned",
    "plane",
    "probe",
    "render",
    "render_whole",
    "to_pillow",
    "upright",
    "verified_shape",
]
