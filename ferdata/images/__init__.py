"""Decode, crop, align and resize. The geometry follows the pixels."""

from ferdata.images.codec import (
    Pixels,
    Shape,
    Source,
    data_uri,
    decode,
    encode_jpeg,
    encode_png,
    probe,
    to_pillow,
    verified_shape,
)
from ferdata.images.framing import CROPS, Framing, in_output_pixels, is_in_stored_pixels
from ferdata.images.jitter import mirrored, random_squares
from ferdata.images.render import render

__all__ = [
    "CROPS",
    "Framing",
    "Pixels",
    "Shape",
    "Source",
    "data_uri",
    "decode",
    "encode_jpeg",
    "encode_png",
    "in_output_pixels",
    "is_in_stored_pixels",
    "mirrored",
    "probe",
    "random_squares",
    "render",
    "to_pillow",
    "verified_shape",
]
