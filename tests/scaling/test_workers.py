"""Worker processes give what threads give, and leave nothing behind."""

import gc
import os
import shutil
import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest
from pictures import dataset_of, published_recipes, smooth

import ferdata
from ferdata import FerdataError
from ferdata.auditing import matching
from ferdata.conversion import image_writing
from ferdata.parallel import jobs, machine, shared
from ferdata.parallel.pool import POOL

pytestmark = pytest.mark.skipif(not shared.CAN_SHARE, reason="this system uses threads alone")


@pytest.fixture
def at_once(monkeypatch):
    """Every job moves to worker processes before its first item. Gives the tasks that they did."""
    monkeypatch.setattr(jobs, "SECONDS_BEFORE_STARTING", 0)
    monkeypatch.setattr(jobs, "SECONDS_BEFORE_INSTALLING", 0)
    move, ask, replies = jobs.Job._move, jobs.Worker.ask, []

    def move_and_wait(job):
        move(job)
        for reply in job._installed.values():
            reply.result()

    def ask_and_note(worker, kind, *more):
        reply = ask(worker, kind, *more)
        replies.extend([reply] * (kind == jobs.RUN))
        return reply

    monkeypatch.setattr(jobs.Job, "_move", move_and_wait)
    monkeypatch.setattr(jobs.Worker, "ask", ask_and_note)
    return lambda: sum(reply.result()[0] for reply in replies)


def joined(batches, name="image"):
    return np.concatenate([batch[name] for batch in list(batches)])  # all are kept until the end


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"size": 90, "crop": "aligned", "cache": False},
        {"augment": published_recipes()["APViT"]},
        {"size": 48, "transform": lambda image: image[::2] / 2},
    ],
)
def test_workers_give_the_same_batches(converted, at_once, options):
    data, options = converted("affectnet"), options | {"shuffle": True, "seed": 0}
    here, there = data.batches(9, threads=0, **options), data.batches(9, threads=3, **options)
    for name in ("image", "image", "landmarks", "id")[: 2 if "transform" in options else 4]:
        assert np.array_equal(joined(here, name), joined(there, name))
    assert at_once()


def test_conversion_and_the_audit_give_the_same(
    download, converted, tmp_path, at_once, monkeypatch
):
    plain = converted("affectnet", size=64, crop="aligned")
    monkeypatch.setattr(image_writing, "cores", lambda: 4)
    (path,) = ferdata.convert(download("affectnet")[0], tmp_path / "a.h5", size=64, crop="aligned")
    assert ferdata.open(path).metadata.checksum == plain.metadata.checksum
    assert (converting := at_once())

    originals = [smooth(64, 64, seed) for seed in range(20)]
    copies = dataset_of(tmp_path, [*originals, *(image + 9 for image in originals)])
    monkeypatch.setattr(matching, "cores", lambda: 0)
    alone = ferdata.audit(copies).duplicates.pairs
    monkeypatch.setattr(matching, "cores", lambda: 3)
    assert np.array_equal(ferdata.audit(copies).duplicates.pairs, alone)
    assert len(alone) == 20
    assert at_once() > converting


def test_a_transforms_own_generator_is_not_repeated_in_each_worker(converted, at_once):
    random = np.random.default_rng(0)
    batches = converted("affectnet").batches(
        4, transform=lambda _: random.random((1, 1)), threads=3
    )
    drawn = np.concatenate([joined(batches), joined(batches)])
    assert len(np.unique(drawn)) == len(drawn)
    assert at_once() > 2


def test_a_transform_that_cannot_be_sent_stays_on_a_thread(converted, at_once):
    data, lock = converted("affectnet"), threading.Lock()
    batches = data.batches(9, transform=lambda image: image + lock.locked(), threads=2)
    made = joined(batches)
    assert not at_once()
    assert np.array_equal(made, data.array("image"))


def test_a_transform_that_is_changed_between_epochs_reaches_the_workers(converted, at_once):
    level = [0]
    batches = converted("affectnet").batches(9, transform=lambda _: [level], threads=2)
    for level[0] in range(3):
        assert set(joined(batches).flat) == set(level)
    assert at_once() >= 3


def test_an_error_in_a_worker_is_raised_with_its_cause(converted, at_once):
    data = converted("affectnet")
    last = data[-1]["image"]
    with pytest.raises(ZeroDivisionError):
        list(data.batches(9, transform=lambda i: i + 1 // bool((i != last).any()), threads=2))


def test_the_work_of_a_killed_worker_is_done_again(converted, at_once):
    data = converted("affectnet")[np.arange(900) % 100]
    wanted, made = data.array("image"), []
    for number, batch in enumerate(data.batches(10, threads=2, cache=False)):
        made.append(batch)
        if number in (5, 40):
            POOL.workers(2)[0]._process.kill()
    assert np.array_equal(joined(made), wanted)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows lets no one change a mapped file")
def test_workers_never_read_a_file_that_took_the_place_of_the_open_one(
    converted, tmp_path, at_once
):
    data = ferdata.open(path := shutil.copy(converted("rafdb").path, tmp_path / "a.h5"))
    shutil.copy(converted("rafdb", size=100, colour="grey").path, tmp_path / "b.h5").replace(path)
    assert np.array_equal(joined(data.batches(9, threads=2)), converted("rafdb").array("image"))


def test_a_closed_file_stops_the_workers_too(converted, at_once):
    with ferdata.open(converted("affectnet").path) as data:
        list(batches := data.batches(9, threads=2))
    with pytest.raises(FerdataError, match="closed"):
        list(batches)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_workers_let_go_of_a_finished_jobs_memory_and_file(converted, tmp_path, at_once):
    def held():
        maps = [psutil.Process(worker._process.pid).memory_maps() for worker in POOL.workers(2)]
        return {
            each.path
            for own in maps
            for each in own
            if "memfd:" in each.path or "a.h5" in each.path
        }

    gc.collect()
    before = held()
    batches = ferdata.open(shutil.copy(converted("affectnet").path, tmp_path / "a.h5")).batches(
        9, threads=2, shuffle=True
    )
    list(batches)
    assert held() - before
    del batches
    gc.collect()
    wait_until(lambda: not held() - before)


def wait_until(is_so):
    deadline = time.monotonic() + 20
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


UNGUARDED = """
import os, sys, numpy, ferdata
print("started", flush=True)
def stamp(image):
    return numpy.full((200, 200, 3), os.getpid())
batches = ferdata.open(sys.argv[1]).batches(50, transform=stamp, threads=2, shuffle=True)
makers = set()
while len(makers) < 3:
    makers.update(int(batch["image"][0, 0, 0, 0]) for batch in batches)
print(*makers, flush=True)
while "forever" in sys.argv:
    list(batches)
"""


@pytest.mark.parametrize("form", ["script", "no file"])
def test_a_program_without_a_main_guard_runs_once(converted, tmp_path, form):
    (script := tmp_path / "train.py").write_text(UNGUARDED)
    words = [script] if form == "script" else ["-c", UNGUARDED]  # as in a notebook
    done = subprocess.run(
        [sys.executable, *words, converted("rafdb").path],
        capture_output=True,
        text=True,
        timeout=90,
    )
    assert (done.returncode, done.stderr, done.stdout.count("started")) == (0, "", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="looks in /dev/shm")
def test_kill_9_leaves_no_process_and_dev_shm_is_never_used(converted):
    command = [sys.executable, "-c", UNGUARDED, converted("rafdb").path, "forever"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as program:
        try:
            assert program.stdout.readline() == "started\n"
            processes = [psutil.Process(int(pid)) for pid in program.stdout.readline().split()]
            mapped = [each.path for process in processes for each in process.memory_maps()]
        finally:
            program.kill()
    assert len(processes) == 3
    assert not [path for path in mapped if path.startswith("/dev/shm")]
    wait_until(lambda: not any(p.is_running() and p.status() != "zombie" for p in processes))


def test_a_small_job_starts_no_process(converted):
    program = f"""
import ferdata, psutil
list(ferdata.open({str(converted("rafdb").path)!r}).batches(8, flip=True, threads=4))
assert not psutil.Process().children()
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize(
    ("settings", "allowed", "cores"),
    [
        ({}, 16, 16),
        ({"LOCAL_WORLD_SIZE": "4"}, 16, 4),
        ({"OMPI_COMM_WORLD_LOCAL_SIZE": "32"}, 16, 1),
        ({"LOCAL_WORLD_SIZE": "2"}, 8, 4),
        ({"SLURM_STEP_TASKS_PER_NODE": "2(x3)"}, 8, 8),
    ],
)
def test_ranks_share_the_cores(monkeypatch, settings, allowed, cores):
    monkeypatch.setattr(os, "cpu_count", lambda: 16)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(allowed), raising=False)
    monkeypatch.setattr(machine, "_cgroup_numbers", lambda *_, **__: [])
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    assert machine.cores() == cores
