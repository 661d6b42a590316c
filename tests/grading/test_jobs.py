from concurrent.futures import ProcessPoolExecutor

from manual_bp.checker import Options
from manual_bp.grading import mark_all


def test_more_jobs_than_windows_allows(monkeypatch):
    monkeypatch.setattr(ProcessPoolExecutor, "map", lambda pool, job, students: students)
    assert list(mark_all(range(64), Options(), 64)) == list(range(64))
