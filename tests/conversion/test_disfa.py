import io
import sys

import numpy as np
import pytest
from packing import convert, image_file, zipped
from scipy.io import savemat

from ferdata import FerdataError

UNITS = (1, 2, 4, 5, 6, 9, 12, 15, 17, 20, 25, 26)


def labels(subject, frames):
    return {
        f"{subject}_au{unit}.txt": "".join(f"{n + 1},{(n + unit) % 6}\r\n" for n in range(frames))
        for unit in UNITS
    }


def video(slots, codec="mpeg4", pixel_format="yuv420p", rate=20, **options):
    """The frame in slot n has the grey level 10 n + 20."""
    av, buffer = pytest.importorskip("av"), io.BytesIO()
    with av.open(buffer, "w", "avi") as container:
        stream = container.add_stream(
            codec, rate, options, width=64, height=48, pix_fmt=pixel_format
        )
        for slot in slots:
            frame = av.VideoFrame.from_ndarray(
                np.full((48, 64, 3), 10 * slot + 20, np.uint8), "rgb24"
            )
            frame.pts = slot * rate // 20
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return buffer.getvalue()


def slots_shown(data):
    return [round((sample["image"].mean() - 20) / 10) for sample in data]


def mat(value):
    buffer = io.BytesIO()
    savemat(buffer, {"pts": np.full((66, 2), float(value))})
    return buffer.getvalue()


@pytest.mark.parametrize(
    "encoding",
    [{}, {"bf": "2", "qmax": "2"}, {"codec": "cinepak", "pixel_format": "rgb24"}],
    ids=str,
)
@pytest.mark.parametrize("options", [{}, {"size": 16}])
def test_frames_meet_their_labels(tmp_path, encoding, options):
    data = convert(
        tmp_path,
        labels("SN001", 20) | {"leftVideoSN001_Comp.avi": video(range(21), **encoding)},
        **options,
    )
    assert slots_shown(data) == list(range(20))
    assert data.array("au_intensity")[7].tolist() == [(7 + unit) % 6 for unit in UNITS]
    assert "1 surplus frame" in data.metadata.notes[-1]
    assert any("JPEG" in step for step in data.metadata.pixel_steps) == (not options)


@pytest.mark.parametrize("rate", [20, 40, 50, 600], ids="a tick of 1/{} s".format)
def test_dropped_frames_shift_no_label(tmp_path, rate):
    data = convert(
        tmp_path,
        labels("SN001", 12)
        | {"LeftVideoSN001_comp.avi": video([0, 1, 2, 3, 7, 8, 9, 10, 11], rate=rate)},
    )
    assert slots_shown(data) == [0, 1, 2, 3, 3, 3, 3, 7, 8, 9, 10, 11]
    assert "3 dropped frames" in data.metadata.notes[-1]


def test_disordered_timestamps_are_not_taken_for_gaps():
    from types import SimpleNamespace

    from ferdata.images.video import _with_gaps

    packed = [SimpleNamespace(pts=pts) for pts in (1, 4, 5, 3, 7, 8, 6, 10, 11, 9, 13, 14, 12)]
    assert [dropped for _, dropped in _with_gaps(iter(packed))] == [0] * 13


@pytest.mark.parametrize(
    "damage", [lambda: video(range(19)), lambda: video(range(20))[:-700], lambda: video([]) + b"x"]
)
def test_a_video_shorter_than_its_labels(tmp_path, damage):
    with pytest.raises(FerdataError, match=r"LeftVideoSN001_comp.avi is (cut short|damaged)"):
        convert(tmp_path, labels("SN001", 20) | {"LeftVideoSN001_comp.avi": damage()})
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_the_right_camera_is_used_only_on_request_and_without_the_lefts_landmarks(tmp_path):
    files = labels("SN001", 3) | {
        "RightVideoSN001_Comp.avi": video(range(3)),
        "SN001_0000_lm.mat": mat(1),
    }
    with pytest.raises(FerdataError, match="--camera right"):
        convert(tmp_path, files)
    data = convert(tmp_path, files, camera="right")
    assert slots_shown(data) == [0, 1, 2]
    assert "landmarks" not in data.columns


def test_without_pyav_the_error_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(FerdataError, match=r"\[video\]"):
        convert(tmp_path, labels("SN001", 3) | {"LeftVideoSN001_comp.avi": b"RIFF"})


@pytest.mark.parametrize(
    ("name", "numbers", "expected"),
    [
        ("SN031_{:04}", [0, 1, 3], [0, 1, -1, 3]),
        ("SN031_{:04}", [1, 2, 3, 4], [-1, 1, 2, 3]),
        ("l{:05}", [1, 2, 4], [1, 2, -1, 4]),
        ("l{:05}", [0, 1, 3], [0, 1, -1, 3]),
        ("l{:05}", [0, 1, 2, 3, 4], [1, 2, 3, 4]),
    ],
)
def test_landmarks_join_by_number(tmp_path, name, numbers, expected):
    inner = zipped(
        {f"tmp_frame_lm/{name.format(number)}_lm.mat": mat(number) for number in numbers}
    )
    data = convert(
        tmp_path, labels("SN031", 4) | {"Landmark_Points.zip": zipped({"SN031.zip": inner})}
    )
    assert np.nan_to_num(data.array("landmarks")[:, 0, 0], nan=-1).tolist() == expected


def test_an_unusable_landmark_file_is_a_recorded_gap(tmp_path):
    data = convert(
        tmp_path,
        labels("SN031", 2) | {"SN031/l00001_lm.mat": mat(1)[:300], "SN031/l00002_lm.mat": mat(2)},
    )
    assert np.isnan(data.array("landmarks")[:, 0, 0]).tolist() == [True, False]
    assert "do not load: SN031_0001" in data.metadata.notes[0]


def test_tracking_failures_are_flagged_by_inclusive_ranges_from_1(tmp_path):
    table = convert(tmp_path, labels("SN002", 900)).table
    assert list(table.frame[table.tracking_failed == 1]) == list(range(800, 827))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda files: files.pop("SN001_au12.txt"), "SN001_au12.txt cannot be found"),
        (lambda files: files.update({"SN001_au4.txt": "1,0\n2,0\n"}), "SN001_au4.txt is cut short"),
        (
            lambda files: files.update({"SN001_au4.txt": "1,0\n3,0\n4,0"}),
            "frame 3 stands where frame 2",
        ),
        (lambda files: files.update({"SN001_au4.txt": "1,0\n2,9\n3,0"}), "intensity 9"),
    ],
)
def test_bad_labels(tmp_path, change, cause):
    change(files := labels("SN001", 3))
    with pytest.raises(FerdataError, match=cause):
        convert(tmp_path, files)


def extracted(numbers, first, folder="img/SN001"):
    return {
        f"{folder}/{n}.png": image_file(np.full((8, 8), 10 * (n - first) + 20, np.uint8))
        for n in numbers
    }


@pytest.mark.parametrize(
    ("numbers", "first"), [(range(12), 0), (range(1, 13), 1), ([0, 5, 10], 0), ([2, 7, 12], 1)]
)
def test_extracted_frames_meet_their_labels(tmp_path, numbers, first):
    data = convert(tmp_path, labels("SN001", 12) | extracted(numbers, first))
    assert slots_shown(data) == list(data.table.frame - 1) == [n - first for n in numbers]
    assert data.metadata.completeness == "repackaged"


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        (extracted(range(1, 12), 1), "from 0 or from 1"),
        (extracted(range(12), 0) | extracted(range(1, 13), 1, "img/SN002"), "from 0 or from 1"),
        (extracted(range(4), 0), "every n-th frame"),
        (extracted(range(12), 0, "RightVideoSN001_comp"), "--camera right"),
    ],
)
def test_extracted_frames_are_never_shifted_by_a_guess(tmp_path, frames, cause):
    with pytest.raises(FerdataError, match=cause):
        convert(tmp_path, labels("SN001", 12) | labels("SN002", 12) | frames)


def test_landmarks_do_not_belong_to_someones_crops(tmp_path):
    files = labels("SN001", 2) | extracted(range(2), 0) | {"SN001_0000_lm.mat": mat(1)}
    assert {"landmarks", "original_landmarks"} & set(convert(tmp_path, files).columns) == {
        "original_landmarks"
    }
