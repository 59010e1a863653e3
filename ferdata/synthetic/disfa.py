"""DISFA's label, video and landmark zips."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ferdata.errors import FerdataError
from ferdata.synthetic.drawing import Camera, stamp
from ferdata.synthetic.faces import EXPRESSIONS, Face, Person, Pose
from ferdata.synthetic.job import Job, Truth
from ferdata.synthetic.packing import Files, Member, Writer, text, zipped

LAYOUTS = ("official", "labels")
DEFAULT_SIZE = 10

_SUBJECTS = [f"SN{number:03d}" for number in (*range(1, 14), 16, 17, 18, 21, *range(23, 33))]
_ACTION_UNITS = (1, 2, 4, 5, 6, 9, 12, 15, 17, 20, 25, 26)
_CAMERA = Camera(256, 192, zoom=0.5)
_RIGHT_CAMERA_SHIFT = Pose(shift=-0.5)
SIXTY_SIX = [point for point in range(68) if point not in (60, 64)]  # no inner mouth corners
_UNNAMED_LANDMARKS = (
    "SN030",
    "SN031",
    "SN032",
)  # l00001_lm.mat from 1, not SN001_0000_lm.mat from 0
MAT_BANNER = b"MATLAB 5.0 MAT-file".ljust(116)  # in place of SciPy's, which tells the time


@dataclass(frozen=True)
class _Recording:
    subject: str
    person: Person
    pose: Pose
    intensities: NDArray[np.uint8]  # video frames x action units
    seed: int

    @property
    def labelled_frames(self) -> range:
        """SN010's labels end one frame before its video does."""
        return range(1, len(self.intensities) + (self.subject != "SN010"))

    def action_units(self, frame: int) -> dict[int, int]:
        levels = self.intensities[frame - 1].tolist()
        return {unit: level for unit, level in zip(_ACTION_UNITS, levels, strict=True) if level}

    def face(self, frame: int) -> Face:
        rng = np.random.default_rng([self.seed, frame])
        sway = Pose(complex(np.exp(0.06j * np.sin(frame / 9))), complex(0.08 * np.sin(frame / 14)))
        return Face.of(self.person, self.action_units(frame), self.pose.then(sway), rng)

    def landmarks(self, frame: int) -> NDArray[np.float64] | None:
        if self.subject == "SN031" and frame == min(3631, len(self.intensities) // 2 + 1):
            return None
        return _CAMERA.landmarks(self.face(frame))[SIXTY_SIX]


def files(job: Job) -> Files:
    recordings = [_plan(job, subject) for subject in _SUBJECTS]
    labels: Files = {"ActionUnit_Labels.zip": zipped(_labels(job, recordings))}
    if job.layout == "labels":
        return labels
    if find_spec("av") is None:
        raise FerdataError(
            "Synthetic DISFA videos need PyAV: pip install 'ferdata[video]'. The layout 'labels' "
            "does not."
        )
    return labels | {
        "Videos_LeftCamera.zip": zipped(_videos(job, recordings, "Left")),
        "Video_RightCamera.zip": zipped(_videos(job, recordings, "Right")),
        "Landmark_Points.zip": zipped(_landmarks(recordings)),
    }


def _plan(job: Job, subject: str) -> _Recording:
    """Expressions swell and fade, one after another. In a short recording they are quick."""
    rng = job.rng
    person = Person.random(rng)
    length = int(np.clip(job.size // 4, 3, 40))
    swell = np.sin(np.linspace(0, np.pi, length + 1)[:-1]) ** 2
    episodes = []
    for expression in job.deal(
        dict.fromkeys(EXPRESSIONS, 1), max(job.size // length + 1, len(EXPRESSIONS))
    ):
        peak = person.perform(expression, rng)
        episodes.append(
            np.outer(swell / swell.max(), [peak.get(unit, 0) for unit in _ACTION_UNITS])
        )
    intensities = np.vstack(episodes)[: job.size].round().astype(np.uint8)
    return _Recording(subject, person, Pose.random(rng, 0.6), intensities, job.seed())


def _sample_id(recording: _Recording, frame: int) -> str:
    return f"{recording.subject}_{frame:04d}"


def _labels(job: Job, recordings: Sequence[_Recording]) -> Iterator[Member]:
    for recording in recordings:
        subject, frames = recording.subject, recording.labelled_frames
        for frame in frames:
            job.truth[_sample_id(recording, frame)] = Truth(
                subject, action_units=recording.action_units(frame)
            )
        for unit, levels in zip(_ACTION_UNITS, recording.intensities.T.tolist(), strict=True):
            content = text((f"{frame},{levels[frame - 1]}" for frame in frames), "\r\n")
            yield (
                f"{subject}/{subject}_au{unit}.txt",
                content.rstrip() if (subject, unit) == ("SN016", 4) else content,
            )


def _videos(job: Job, recordings: Sequence[_Recording], side: str) -> Iterator[Member]:
    for recording in job.track(recordings, "video"):
        suffix = "Comp" if (side, recording.subject) == ("Right", "SN001") else "comp"
        yield f"{side}Video{recording.subject}_{suffix}.avi", _avi(_frames(job, recording, side))


def _frames(job: Job, recording: _Recording, side: str) -> Iterator[Image.Image]:
    if side == "Right":
        recording = replace(recording, pose=recording.pose.then(_RIGHT_CAMERA_SHIFT))
    for frame in range(1, job.size + 1):
        image = stamp(_CAMERA.shoot(recording.face(frame)), frame)
        if side == "Left" and frame in recording.labelled_frames:
            sample_id = _sample_id(recording, frame)
            job.record(
                sample_id,
                replace(job.truth[sample_id], landmarks=recording.landmarks(frame)),
                image,
            )
        yield image


def _avi(images: Iterable[Image.Image]) -> Writer:
    def write_avi(path: Path) -> None:
        import av

        with av.open(str(path), "w", format="avi", options={"fflags": "+bitexact"}) as container:
            # One thread, because the way a frame is sliced would otherwise depend on the machine.
            options = {"flags": "+bitexact", "threads": "1", "qmin": "2", "qmax": "2"}
            stream = container.add_stream(
                "mpeg4", rate=20, options=options, width=_CAMERA.width, height=_CAMERA.height
            )
            for image in images:
                container.mux(
                    stream.encode(av.VideoFrame.from_ndarray(np.asarray(image), format="rgb24"))
                )
            container.mux(stream.encode())

    return write_avi


def _landmarks(recordings: Sequence[_Recording]) -> Iterator[Member]:
    from scipy.io import savemat

    for recording in recordings:
        subject = recording.subject
        for frame in recording.labelled_frames:
            if (points := recording.landmarks(frame)) is None:
                continue
            buffer = io.BytesIO()
            savemat(buffer, {"pts": points})
            stem = (
                f"l{frame:05d}" if subject in _UNNAMED_LANDMARKS else f"{subject}_{frame - 1:04d}"
            )
            content = MAT_BANNER + buffer.getvalue()[len(MAT_BANNER) :]
            yield f"Landmark_Points/{subject}/tmp_frame_lm/{stem}_lm.mat", content
