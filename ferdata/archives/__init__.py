"""Folders and nested archives as one flat list of members, read in place."""

from ferdata.archives.blobs import Blob, InMemory
from ferdata.archives.kinds import ARCHIVE_NAME, IMAGE_SUFFIXES, VIDEO_SUFFIXES, wrong_content
from ferdata.archives.members import Archive, Member, open_in_order, read_in_order
from ferdata.archives.sevenzip import AskPassword
from ferdata.archives.tar import Tar
from ferdata.archives.walk import Listing, Problem, walk

__all__ = [
    "ARCHIVE_NAME",
    "IMAGE_SUFFIXES",
    "VIDEO_SUFFIXES",
    "Archive",
    "AskPassword",
    "Blob",
    "InMemory",
    "Listing",
    "Member",
    "Problem",
    "Tar",
    "open_in_order",
    "read_in_order",
    "walk",
    "wrong_content",
]
