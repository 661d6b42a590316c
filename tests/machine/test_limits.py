import os

import pytest

from manual_bp.machine import cores, free_memory, limits

MB = 10**6
STAT = f"anon 5\ninactive_file {7 * MB}\ntotal_inactive_file {20 * MB}\n"


@pytest.fixture
def confine(tmp_path, monkeypatch):
    """Put this process on 64 cores, in control groups with the given files."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(limits, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return write


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 64),
        ({"membership": "0::/", "cpu.max": "max 100000"}, 64),
        ({"membership": "0::/", "cpu.max": "150000 100000"}, 2),
        ({"membership": "0::/", "cpu.max": "5000 100000"}, 1),
        ({"membership": "0::/a/b", "a/cpu.max": "300 100", "a/b/cpu.max": "800 100"}, 3),
        *(
            (
                {
                    "membership": "2:cpu,cpuacct:/docker/unseen\n1:cpuset:/",
                    "cpu,cpuacct/cpu.cfs_quota_us": quota,
                    "cpu,cpuacct/cpu.cfs_period_us": 100_000,
                },
                expected,
            )
            for quota, expected in [(400_000, 4), (-1, 64)]
        ),
    ],
)
def test_cores(confine, files, expected):
    confine(files)
    assert cores() == expected


def test_memory_in_version_2(confine):
    confine({"membership": "0::/a", "a/memory.current": 30 * MB, "a/memory.stat": STAT})
    confine({"a/memory.max": "max"})
    assert free_memory() > 100 * MB
    confine({"a/memory.max": 50 * MB})
    assert free_memory() == 27 * MB


def test_memory_in_version_1(confine):
    files = {"limit_in_bytes": 50 * MB, "usage_in_bytes": 30 * MB, "stat": STAT}
    confine({"membership": "4:memory:/", **{f"memory/memory.{k}": v for k, v in files.items()}})
    assert free_memory() == 40 * MB
