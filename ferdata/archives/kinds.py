"""What a file is, by its first bytes, and which names are not worth a look."""

import re

from ferdata.archives import tar

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".gif", ".webp", ".pgm")
VIDEO_SUFFIXES = (".avi", ".mp4", ".mov", ".mkv", ".wmv")
# Datasets hold millions of these, so their bytes are not searched for archives.
LEAF_SUFFIXES = (
    *(*IMAGE_SUFFIXES, *VIDEO_SUFFIXES, ".npy", ".json", ".txt", ".mat"),
    *(".cls", ".parquet", ".obj", ".mtl"),
)
_PACKED = "zip|tar|t?gz|t?xz|t?bz2|t?zstd?|rar|7z"
ARCHIVE_NAME = re.compile(
    rf"\.(({_PACKED})([._-]?(part[._-]?)?(\d+|a[a-z]))?|[zr]\d\d|\d{{3}})$", re.IGNORECASE
)
OTHER_ARCHIVES = (".lz", ".lz4", ".lzma", ".lzo", ".br", ".z", ".cab", ".cpio", ".iso", ".arrow")

JUNK_FOLDERS = ("__MACOSX", ".git", ".ipynb_checkpoints", ".AppleDouble", "@eaDir", "$RECYCLE.BIN")
_JUNK_FILES = ("._", ".DS_Store", "Thumbs.db", "desktop.ini")

_MAGIC = {
    b"PK\x03\x04": "zip",
    b"PK\x05\x06": "zip",
    b"PK\x07\x08": "zip",
    b"\x1f\x8b\x08": "gzip",
    b"\xfd7zXZ\0": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x50\x2a\x4d\x18": "zstd",  # pzstd begins with a frame to skip
    **{b"BZh%d1AY" % level: "bzip2" for level in range(1, 10)},
    b"Rar!\x1a\x07": "rar",
    b"7z\xbc\xaf\x27\x1c": "7z",
}
_WRONG_CONTENTS = {
    rb"version https://git-lfs": (
        "a Git LFS pointer, not the data. Fetch the file itself with `git lfs pull`"
    ),
    rb"(\xef\xbb\xbf)?\s*<(!doctype|html|head|body|\?xml|!--)": (
        "a web page (HTML), not the data. Sign in with a browser and download it again"
    ),
    rb"\0{512}": "filled with zeros, as an incomplete download is. Download it again",
    rb"\xff\xfe|\xfe\xff|([ -~]\0){16}": "UTF-16 text. Save it as UTF-8",
    rb"\Z": "empty. Download it again",
}
_LEGIBLE_NAME = re.compile(
    rb"[\w+][\w+./\\ -]{0,255}\.(?:jpe?g|png|avi|npy|json|txt|mat|csv|zip|rar|tar|gz)"
)


def container(head: bytes) -> str | None:
    if head[257:262] == b"ustar":
        return "tar"
    marked = next((kind for magic, kind in _MAGIC.items() if head.startswith(magic)), None)
    return marked or ("tar" if tar.is_header(head[:512]) else None)


def wrong_content(head: bytes) -> str | None:
    """What stands here in place of data, and what to do about it; completes "The file is ..."."""
    return next(
        (what for start, what in _WRONG_CONTENTS.items() if re.match(start, head, re.IGNORECASE)),
        None,
    )


def is_junk(name: str) -> bool:
    return "__MACOSX/" in name or name.startswith(_JUNK_FILES, name.rfind("/") + 1)


def legible_names(front: bytes) -> list[str]:
    """Member names that stand as plain text near the start of an archive which cannot be listed."""
    return [name.decode().replace("\\", "/") for name in _LEGIBLE_NAME.findall(front)]
