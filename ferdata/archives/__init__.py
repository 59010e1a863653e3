"""Folders and nested archives as one flat list of members, read in place."""

from ferdata.archives.kinds import ARCHIVE_NAME, IMAGE_SUFFIXES, VIDEO_SUFFIXES, wrong_content
from ferdata.archives.members import Member, open_in_order, read_in_order
from ferdata.archives.sevenzip import AskPassword
from ferdata.archives.walk import Listing, Problem, walk

__all__ = [
    "ARCHIVE_NAME",
    "IMAGE_SUFFIXES",
    "VIDEO_SUFFIXES",
    "AskPassword",
    "Listing",
    "Member",
    "Problem",
    "open_in_order",
    "read_in_order",
    "walk",
    "wrong_content",
]
