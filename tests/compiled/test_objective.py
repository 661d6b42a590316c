import pickle
import sys
import tracemalloc

import numpy as np
import pytest
from scipy.optimize import minimize

import manual_bp as mb
from manual_bp.compiled import objective as objective_module
from manual_bp.compiled.schedule import Schedule
from manual_bp.variants import UNITS
from manual_bp.verification.comparisons import compare
from manual_bp.verification.drawing import build_case
from manual_bp_reference import rounding

CASE = build_case([40, 30, 5], 2001, lam=1)
FLAT = CASE.net.unroll()
THREADED = Schedule(block=100, threads=3)


def assert_matches_plain(result, case):
    J, grads = mb.cost_and_gradient(*case)
    assert result[0] == pytest.approx(J, rel=1e-13, abs=0)
    for found, expected in zip(case.net.reshape(result[1]), grads, strict=True):
        assert abs(found - expected).max() <= 1e-12 * abs(expected).max()


@pytest.mark.parametrize(
    ("sizes", "m", "dtype"),
    [
        ([300, 131, 70, 3], 1025, "float64"),
        ([129, 530, 9], 257, "float32"),
        ([200, 27, 70, 31], 900, "float32"),
    ],
)
def test_large_networks_against_the_oracles(sizes, m, dtype):
    assert compare(build_case(sizes, m, lam=1, dtype=dtype)).failure is None


@pytest.mark.usefixtures("processor")
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_random_shapes_and_schedules_on_each_processor(dtype):
    rng, variants = np.random.default_rng(0), [list(UNITS)[i] for i in (0, 5, 11)]
    for variant in variants * 40:
        *sizes, m = np.exp(rng.uniform(0, 5.5, rng.integers(3, 6))).astype(int).tolist()
        case = build_case(sizes, m, variant, lam=1, targets="soft", dtype=dtype)
        schedule = Schedule(*rng.integers([1 + m // 4, 1, 0], [m + 2, 4, 2]).tolist())
        J, flat = mb.Objective(*case, schedule=schedule)(case.net.unroll())
        right_J, right = mb.cost_and_gradient(*case._replace(X=case.X.astype(float)))
        deltas = list(mb.trace(*case).delta.values())
        bound = rounding.bounds(*case.for_oracles(), deltas, dtype)
        assert abs(J - right_J) <= 2 * bound.cost
        assert (abs(flat - mb.unroll(right)) <= 2 * mb.unroll(bound.grads)).all()


@pytest.mark.parametrize("m", [1, 5, 64, 65, 200])
@pytest.mark.parametrize("threads", [1, 3])
def test_few_rows_and_many_weights_divide_the_steps(m, threads):
    case = build_case([1030, 501, 300, 3], m, lam=1)
    schedule = Schedule(block=128, threads=threads, divided=True)
    assert_matches_plain(mb.Objective(*case, schedule=schedule)(case.net.unroll()), case)


@pytest.mark.parametrize("variant", UNITS)
@pytest.mark.parametrize(("sizes", "m"), [([1, 1], 1), ([2, 3, 700], 600), ([3] * 400, 30)])
def test_extreme_shapes_have_room(sizes, m, variant):
    case = build_case(sizes, m, variant, lam=1, targets="soft")
    assert_matches_plain(mb.Objective(*case)(case.net.unroll()), case)


@pytest.mark.parametrize("m", [1, 2, 3, 4, 16, 17, 100, 288, 289, 300, 301, 601])
def test_the_edges_of_blocks_and_shares(m):
    case = CASE._replace(X=CASE.X[:m], Y=CASE.Y[:m])
    assert_matches_plain(mb.Objective(*case, schedule=THREADED)(FLAT), case)


@pytest.mark.parametrize("in_pieces", [False, True])
@pytest.mark.parametrize("rows", [[5], [7, 7, 2000, 0], list(range(2001)) * 2])
def test_a_mini_batch_has_its_rows_loss_and_the_whole_penalty(rows, in_pieces, monkeypatch):
    if in_pieces:
        monkeypatch.setattr(objective_module, "_CONVERT_AT_ONCE", 50_000)
    objective = mb.Objective(*CASE._replace(X=np.asfortranarray(CASE.X)))
    batch = CASE._replace(X=CASE.X[rows], Y=CASE.Y[rows], lam=len(rows) / 2001)
    assert_matches_plain(objective(FLAT, rows), batch)
    assert_matches_plain(objective(FLAT), CASE)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([FLAT[:-1]], "1385 parameters"),
        ([np.append(FLAT, 0)], "1385 parameters"),
        ([FLAT.reshape(5, -1)], "1385 parameters"),
        ([FLAT + 1j], "real numbers"),
        ([FLAT * np.nan], r"flat\[0\] is nan"),
        ([np.r_[np.inf, FLAT[1:]]], r"flat\[0\] is inf"),
        ([FLAT, [2001]], "from 0 to 2000"),
        ([FLAT, [-1]], "from 0 to 2000"),
        ([FLAT, []], "one or more"),
        ([FLAT, [0.5]], "row numbers"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        mb.Objective(*CASE)(*arguments)


def test_reshaping_the_callers_array_changes_nothing():
    X = CASE.X.copy()
    objective = mb.Objective(*CASE._replace(X=X))
    X.resize(X.size, 1, refcheck=False)
    assert_matches_plain(objective(FLAT), CASE)


def test_a_result_is_never_overwritten():
    objective = mb.Objective(*CASE)
    first = objective(FLAT)
    objective(2 * FLAT)
    assert_matches_plain(first, CASE)


def test_many_batch_sizes_keep_few_plans():
    objective = mb.Objective(*CASE)
    for size in [*range(1, 30), 1, 29]:
        batch = CASE._replace(X=CASE.X[:size], Y=CASE.Y[:size], lam=size / 2001)
        assert_matches_plain(objective(FLAT, range(size)), batch)
        assert len(objective._idle) <= 8


def test_without_llvmlite_it_runs_in_numpy(monkeypatch):
    monkeypatch.setitem(sys.modules, "llvmlite", None)
    monkeypatch.setitem(sys.modules, "manual_bp.compiled.plan", None)
    objective = mb.Objective(*CASE)
    assert_matches_plain(objective(FLAT), CASE)
    batch = CASE._replace(X=CASE.X[[3, 1]], Y=CASE.Y[[3, 1]], lam=2 / 2001)
    assert_matches_plain(objective(FLAT, [3, 1]), batch)
    with pytest.raises(ValueError, match=r"flat\[0\] is inf"):
        objective(np.r_[np.inf, FLAT[1:]])


def test_a_pickled_objective_works():
    assert_matches_plain(pickle.loads(pickle.dumps(mb.Objective(*CASE)))(FLAT), CASE)


@pytest.mark.parametrize("dtype", ["float64", "uint8"])
def test_memory_does_not_grow_with_a_memory_mapped_x(tmp_path, monkeypatch, dtype):
    monkeypatch.setattr(objective_module, "_CONVERT_AT_ONCE", 2**20)
    net = mb.Network.random([30, 8, 2], seed=0)

    def peak(m):
        np.save(tmp_path / f"{m}.npy", np.ones((m, 30), dtype))
        X, Y = np.load(tmp_path / f"{m}.npy", mmap_mode="r"), np.ones((m, 2))
        tracemalloc.start()
        J, _ = mb.Objective(net, X, Y)(net.unroll())
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert pytest.approx(mb.cost(net, X[:1], Y[:1]), rel=1e-12) == J
        return most

    mb.Objective(*CASE)
    assert peak(200_000) < peak(20_000) + 100_000


def test_it_fits_scipy():
    net = mb.Network.random([2, 4, 1], seed=0)
    objective = mb.Objective(net, mb.gates.TRUTH_TABLE, [0, 1, 1, 0])
    trained = net.with_params(minimize(objective, net.unroll(), jac=True).x)
    assert mb.predict(trained, mb.gates.TRUTH_TABLE).tolist() == [0, 1, 1, 0]
