"""From some samples to the other frames of their sequences."""

import numpy as np

from ferdata import splits
from ferdata.errors import FerdataError
from ferdata.manifests.protocols import Across
from ferdata.store import Array, Rows
from ferdata.table import Table, Target
from ferdata.wording import some


def first_frames[View: Table](view: View) -> View:
    """For each sample, its sequence's first frame."""
    everything = view.whole_files()
    sequence, order = _sequences_in_order(everything, view)
    _, starts = np.unique(sequence[order], return_index=True)
    first = order[starts][sequence[view.rows()]]
    if (lacking := everything.column("frame").values[first] > 1).any():
        names = np.unique(view.text("sequence")[lacking]).tolist()
        raise FerdataError(
            f"This copy lacks the first frame of {some(names)}. Convert the full download."
        )
    return everything.take(first)


def whole_sequences[View: Table](view: View) -> View:
    """All the files' frames of these samples' sequences, in order."""
    everything = view.whole_files()
    sequence, order = _sequences_in_order(everything, view)
    frames = everything.take(order[np.isin(sequence[order], sequence[view.rows()])])
    if view.target is None or view.target.kind == "none" or not len(view):
        return frames
    position = np.full(len(everything), -1)
    position[view.rows()] = np.arange(len(view))
    in_view = position[frames.rows()]
    source, target = in_view, view.target
    if (in_view < 0).any():
        # A frame from outside the view has its own label or, without one, its sequence's last.
        own, is_labelled = _own_targets(view, frames)
        last = np.full(sequence.max() + 1, -1)
        np.maximum.at(last, sequence[frames.rows()[in_view >= 0]], np.flatnonzero(in_view >= 0))
        inherited = in_view[last[sequence[frames.rows()]]]
        outside = np.where(is_labelled, len(view) + np.arange(len(frames)), inherited)
        source, target = np.where(in_view >= 0, in_view, outside), Target.joined([target, own])
    target = target.select(source)
    return frames.with_target(target, view.protocol).take(target.known())


def _sequences_in_order(everything: Table, view: Table) -> tuple[Array, Rows]:
    """The sequence of every row, and the rows that have one, by sequence and frame."""
    frame, sequence = everything.column("frame").values, everything.codes("sequence")
    if (sequence[view.rows()] < 0).any():
        raise FerdataError(f"Some of these samples of {view.name} are in no sequence.")
    order = np.lexsort((frame, sequence))
    return sequence, order[sequence[order] >= 0]


def _own_targets(view: Table, frames: Table) -> tuple[Target, Array]:
    """What the view's kind of target is for some frames, and which of them are labelled."""
    wanted, stored = view.labels(), frames.stored_target()
    if view.protocol and not isinstance(view.protocol.folds, Across):
        own = splits.protocol_target(frames, view.protocol)
    elif stored.kind == wanted.kind and not (view.protocol and wanted.kind != "class"):
        own = stored
    else:
        raise FerdataError(
            "The other frames of these sequences have no target under this split. Take the "
            "sequences of the dataset's own protocol."
        )
    is_labelled = own.known()
    if own.kind == stored.kind == "class":
        is_labelled = is_labelled | stored.known()
    return own.with_classes(wanted.classes), is_labelled
