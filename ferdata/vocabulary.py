"""The names of classes and partitions that all files share, and how people spell them."""

EXPRESSIONS = (
    *("neutral", "happiness", "sadness", "surprise", "fear", "disgust", "anger", "contempt"),
    *("none", "uncertain", "non-face"),
)

_ADJECTIVES = {
    "angry": "anger",
    "disgusted": "disgust",
    "fearful": "fear",
    "afraid": "fear",
    "happy": "happiness",
    "sad": "sadness",
    "surprised": "surprise",
    "contemptuous": "contempt",
}
# Of the eight classes that are expressions, by each spelling.
CODES = {name: code for code, name in enumerate(EXPRESSIONS[:8])}
CODES |= {adjective: CODES[name] for adjective, name in _ADJECTIVES.items()}

PARTITIONS = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
}
