"""The confusion matrix as a figure."""

from xml.sax.saxutils import escape

_CELL, _LETTER = 54, 7  # pixels


def confusion_svg(confusion: dict[str, dict[str, int]]) -> str:
    """Each row in percent of its true class."""
    margin = 44 + _LETTER * max(map(len, confusion))
    side = margin + _CELL * len(confusion)
    middle = (margin + side) / 2
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {side + 8} {side + 8}" '
        f'width="{side + 8}" font-family="sans-serif" font-size="13" text-anchor="middle">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{middle}" y="18" font-weight="bold">Predicted class</text>',
        f'<text transform="translate(18 {middle}) rotate(-90)" font-weight="bold">'
        "True class</text>",
    ]
    for row, (name, counts) in enumerate(confusion.items()):
        top, label = margin + row * _CELL, escape(" ".join(name.split()))
        centre = top + _CELL / 2 + 4
        parts += [
            f'<text x="{margin - 8}" y="{centre}" text-anchor="end">{label}</text>',
            f'<text transform="translate({centre} {margin - 8}) rotate(-90)" '
            f'text-anchor="start">{label}</text>',
        ]
        total = sum(counts.values())
        for column, count in enumerate(counts.values()):
            left, share = margin + column * _CELL, count / max(total, 1)
            ink = "white" if share > 0.6 else "black"
            parts += [
                f'<rect x="{left}" y="{top}" width="{_CELL}" height="{_CELL}" fill="#14507a" '
                f'fill-opacity="{share:.3f}" stroke="#ccd3d9"/>',
                f'<text x="{left + _CELL / 2}" y="{centre}" fill="{ink}">'
                f"{f'{100 * share:.1f}' if total else '-'}</text>",
            ]
    return "\n".join([*parts, "</svg>\n"])
