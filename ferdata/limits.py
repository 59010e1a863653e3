"""Bounds on input, each far above what the real datasets need. docs/converting.md lists them."""

ARCHIVE_DEPTH = 8
MEMBERS = 5_000_000
EXPANSION = 200  # times a download's size on disk, beyond:
EXPANSION_ALLOWANCE = 2 << 30
NAME_LENGTH = 1000  # of a member's path, and of an id, subject or class of your own
IMAGE_BYTES = 64 << 20
IMAGE_PIXELS = 80_000_000
LIST_BYTES = 16 << 20  # of a label list that is read whole
ANNOTATION_BYTES = 256 << 10  # of a file about one sample
LINE_BYTES = 1 << 20
TABLE_BYTES = 256 << 20  # of a table or split file of your own
CLASSES = 1000  # of a target of your own
FOLD_COLUMNS = 1000  # of a saved split
