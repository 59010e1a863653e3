"""Landmark schemes, as the attributes that a file stores them in."""

import tomllib
from functools import cache
from typing import Any

from ferdata.manifests.files import ROOT


def scheme_attributes(points: int) -> dict[str, Any]:
    """`scheme`, and `anchors` and `mirror` if they are known. docs/format.md defines them."""
    name = f"{points} points"
    scheme = _schemes().get(name, {})
    attributes: dict[str, Any] = {"scheme": name}
    if "anchors" in scheme:
        attributes["anchors"] = [-1] * points
        for anchor, members in enumerate(scheme["anchors"]):
            for point in members:
                attributes["anchors"][point] = anchor
    if "pairs" in scheme:
        attributes["mirror"] = list(range(points))
        for left, right in scheme["pairs"]:
            attributes["mirror"][left], attributes["mirror"][right] = right, left
    return attributes


@cache
def _schemes() -> dict[str, Any]:
    return tomllib.loads((ROOT / "landmarks.toml").read_text("utf-8"))
