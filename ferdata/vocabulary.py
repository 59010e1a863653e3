"""The names of classes and partitions that all files share, and how people spell them."""

import re
from functools import lru_cache

EXPRESSIONS = (
    *("neutral", "happiness", "sadness", "surprise", "fear", "disgust", "anger", "contempt"),
    *("none", "uncertain", "non-face"),
)

_SPELLINGS = {
    "angry": "anger",
    "disgusted": "disgust",
    "fearful": "fear",
    "afraid": "fear",
    "happy": "happiness",
    "sad": "sadness",
    "surprised": "surprise",
    "contemptuous": "contempt",
    "suprise": "surprise",
    "suprised": "surprise",
}
# Of the eight classes that are expressions, by each spelling.
CODES = {name: code for code, name in enumerate(EXPRESSIONS[:8])}
CODES |= {spelling: CODES[name] for spelling, name in _SPELLINGS.items()}

PARTITIONS = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
    "publictest": "val",
    "privatetest": "test",
}
_FILLERS = ("set", "data", "dataset", "split", "images", "imgs")


@lru_cache(4096)
def partition_in(name: str) -> tuple[str, str]:
    """The partition that a file's or folder's name holds, if any, and the name's other words."""
    joined = re.sub(r"(public|private)[\W_]+test", r"\1test", name.lower())
    words = re.findall(r"[^\W\d_]+|\d+", joined)
    named = {PARTITIONS[word] for word in words if word in PARTITIONS}
    if len(named) != 1:
        return "", "_".join(words)
    return named.pop(), "_".join(w for w in words if w not in PARTITIONS and w not in _FILLERS)
