"""Running a table of tasks, on any number of threads that are all inside machine code.

A step is a kernel's address, the step's own length, and the kernel's arguments. Each argument is a
field of the task that runs it plus a constant, so one list of steps serves every block and thread.
A task runs some steps on each of its blocks of rows, once the tasks that it needs are finished.
"""

import ctypes
import sys
from collections.abc import Callable
from enum import IntEnum, auto
from functools import cache
from itertools import count

from llvmlite import ir

from manual_bp.compiled.native.code import INT, WORD, Code, Int
from manual_bp.compiled.native.jit import Target


class Field(IntEnum):
    """The words of a task."""

    ZERO = 0
    AFTER = auto()  # how many tasks must be finished first
    FIRST_STEP, END_OF_STEPS = auto(), auto()
    START, STOP, BLOCK = auto(), auto(), auto()  # its rows, and how many to take at a time
    ORIGIN = auto()  # the row whose block starts a sum, which later blocks add to
    PART, PARTS = auto(), auto()  # which part of each step's result it makes
    X_STRIDE, Y_STRIDE, FLAT_STRIDE = auto(), auto(), auto()  # the last, for weights and result
    SCRATCH, PANEL = auto(), auto()
    OWN_SUMS = auto()  # where it keeps its sums, or 0 for in the result
    # The rest are filled in as it runs.
    X, Y, WEIGHTS, RESULT, SUMS = auto(), auto(), auto(), auto(), auto()
    ROWS, ADDING, OFFSET = auto(), auto(), auto()
    TOTAL = auto()  # a float64, which steps add to


# The words of a board, where tasks are posted. Each counter has a cache line to itself.
_END, _ARRAYS, _UNCLAIMED, _FINISHED, BOARD_WORDS = 0, 1, 16, 32, 48
_TASK = len(Field) * WORD
# Looks at the board, of some 20 ns each, before giving up the core, which can cost milliseconds.
_PATIENCE = 10_000
_DATA = object.__basicsize__  # where in an array's object NumPy's C interface keeps its address

if sys.platform == "win32":
    _yield = ctypes.windll.kernel32.SwitchToThread
else:
    _yield = ctypes.CDLL(None).sched_yield
_YIELD = ctypes.cast(_yield, ctypes.c_void_p).value


class Kernel(Code):
    """A function that a step can call."""

    def __init__(self, target: Target) -> None:
        super().__init__(target, 2)
        self._step, self.task = self.arguments
        self._places = count(2, 2)

    def take(self, number: int) -> list[Int]:
        """The step's next arguments."""
        places = [next(self._places) for _ in range(number)]
        return [
            self.word(self.task, self.word(self._step, at)) + self.word(self._step, at + 1)
            for at in places
        ]

    def own(self, size: Int, multiple: int, divided: Int | None = None) -> tuple[Int, Int]:
        """Where this task's part of range(size) starts and stops; all of it unless `divided`."""
        part, parts = self.word(self.task, Field.PART), self.word(self.task, Field.PARTS)
        if divided:
            part, parts = divided.pick(part, 0), divided.pick(parts, 1)
        each = (size + parts * multiple - 1) // (parts * multiple) * multiple
        return part * each, (part * each + each).at_most(size)


@cache
def leader(target: Target) -> Callable[..., float]:
    """`lead(board, spare, tasks, count, X, Y, weights, result)`: the sum of the tasks' totals.

    It posts the tasks and works on them, and finishes them alone if no helper comes. If another
    thread has the board, it uses the spare one. Whoever runs a task, the result is the same.
    """
    code = Code(target, 8, ir.DoubleType())
    builder, (board, spare, tasks, number, *arrays) = code.builder, code.arguments
    end = tasks + number * _TASK
    taken = builder.cmpxchg(code.pointer(INT, board, _END * WORD), INT(0), end.value, "seq_cst")
    board = Int(builder, builder.extract_value(taken, 1)).pick(board, spare)
    code.set_word(board, _END, end)
    for i, array in enumerate(arrays):
        code.set_word(board, _ARRAYS + i, code.word(array + _DATA, 0))
    _atomic(code, "xchg", board, _FINISHED, 0)
    _atomic(code, "xchg", board, _UNCLAIMED, number)
    code.call(_worker(target), board, 0)
    _wait(code, board, number)
    _atomic(code, "xchg", board, _END, 0)
    total = [Int(builder, ir.DoubleType()(0))]
    for task in code.range(tasks, end, _TASK, total):
        more = builder.load(code.pointer(ir.DoubleType(), task, Field.TOTAL * WORD))
        total[0] = Int(builder, builder.fadd(total[0].value, more))
    signature = [ctypes.c_void_p] * 4 + [ctypes.py_object] * 4
    return ctypes.CFUNCTYPE(ctypes.c_double, *signature)(code.finish(total[0].value))


def helper(target: Target) -> Callable[[int], None]:
    """`help(board)` does posted tasks. It lingers, as waking takes longer than a small job does."""
    work = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)(_worker(target))
    return lambda board: work(board, _PATIENCE)


@cache
def _worker(target: Target) -> int:
    code = Code(target, 2)
    board, patience = code.arguments

    def work() -> list[Int]:
        left = _atomic(code, "sub", board, _UNCLAIMED, 1)
        with code.when(left > 0):  # or another thread was quicker
            task = code.word(board, _END) - left * _TASK
            _wait(code, board, code.word(task, Field.AFTER))
            _run(code, task, *(code.word(board, _ARRAYS + i) for i in range(4)))
            _atomic(code, "add", board, _FINISHED, 1)
        return [code.integer(0)]

    def rest() -> list[Int]:
        code.pause()
        return [looks[0] + 1]

    looks = [code.integer(0)]
    for _ in code.repeat(lambda: looks[0] < patience + 1, looks):
        looks[:] = code.either(_read(code, board, _UNCLAIMED) > 0, work, rest)
    return code.finish()


def _run(code: Code, task: Int, X: Int, Y: Int, weights: Int, result: Int) -> None:
    given = {field: code.word(task, field) for field in Field if field < Field.X}
    own_sums = given[Field.OWN_SUMS]
    for row in code.range(given[Field.START], given[Field.STOP], given[Field.BLOCK]):
        offset = row * given[Field.FLAT_STRIDE]
        for field, value in {
            Field.X: X + row * given[Field.X_STRIDE],
            Field.Y: Y + row * given[Field.Y_STRIDE],
            Field.WEIGHTS: weights + offset,
            Field.RESULT: result + offset,
            Field.OFFSET: offset,
            Field.SUMS: own_sums.equals(0).pick(result, own_sums),
            Field.ROWS: (given[Field.STOP] - row).at_most(given[Field.BLOCK]),
            Field.ADDING: row - given[Field.ORIGIN],
            Field.TOTAL: row.equals(given[Field.START]).pick(0, code.word(task, Field.TOTAL)),
        }.items():
            code.set_word(task, field, value)
        _run_steps(code, task, given[Field.FIRST_STEP], given[Field.END_OF_STEPS])


def _run_steps(code: Code, task: Int, first: Int, end: Int) -> None:
    step = [first]
    for _ in code.repeat(lambda: step[0] < end, step):
        code.call(code.word(step[0], 0), step[0], task)
        step[0] += code.word(step[0], 1) * WORD


def _wait(code: Code, board: Int, finished: Int) -> None:
    looks = [code.integer(0)]
    for _ in code.repeat(lambda: _read(code, board, _FINISHED) < finished, looks):
        code.either(looks[0] < _PATIENCE, code.pause, lambda: code.call(_YIELD))
        looks[0] += 1


def _read(code: Code, board: Int, word: int) -> Int:
    pointer = code.pointer(INT, board, word * WORD)
    return Int(code.builder, code.builder.load_atomic(pointer, "seq_cst", WORD))


def _atomic(code: Code, operation: str, board: Int, word: int, operand: Int | int) -> Int:
    pointer, value = code.pointer(INT, board, word * WORD), code.integer(operand).value
    return Int(code.builder, code.builder.atomic_rmw(operation, pointer, value, "seq_cst"))
