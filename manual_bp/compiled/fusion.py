"""From a graph of matrix operations to steps.

Entrywise operations are fused: a chain of them is one loop, run where its result is needed whole.
A result is laid out by rows or *flipped*, by columns, whichever fills the SIMD registers better.
So a wide layer has its units side by side in a register, and a narrow one its examples.
"""

from collections import defaultdict
from functools import partial
from typing import Any, NamedTuple

from manual_bp.compiled.graph import FOLD, GIVEN, PRODUCT, TRANSPOSE, Graph, Matrix, Total
from manual_bp.compiled.native import loops
from manual_bp.compiled.native.jit import Target
from manual_bp.compiled.native.tasks import Field
from manual_bp.compiled.steps import KernelCalls, float_as_word, place
from manual_bp.compiled.views import View

_ADDING = Field.ADDING, 0


def fused(target: Target, graph: Graph, results: dict[Matrix, View], total: Total) -> KernelCalls:
    """The steps that put each of `results` in its flipped view, and add up `total`.

    A result that is a sum, a product or a fold, is added to that of the blocks before.
    """
    matrices = list(graph.values())
    graph.clear()  # it and its matrices refer to each other, which would leave them as garbage
    fusion = _Fusion(KernelCalls(target), matrices, results, total)
    for matrix in matrices:
        if matrix in results or fusion.is_needed_whole(matrix):
            fusion.view(matrix)
    for factor, matrix in total.terms:
        chain = fusion.chain(matrix)
        fusion.steps.loop(loops.total, chain.operations, chain.operands, float_as_word(factor))
    return fusion.steps


class _Chain(NamedTuple):
    operations: tuple[tuple[Any, ...], ...]
    operands: list[View]  # transposed if it is flipped
    flipped: bool
    spent: View | None  # an operand that nothing else needs, so that it may be written over


class _Fusion:
    def __init__(
        self, steps: KernelCalls, matrices: list[Matrix], results: dict[Matrix, View], total: Total
    ) -> None:
        self.steps, self._results = steps, results
        self._views: dict[Matrix, View] = {}
        self._summed = {matrix for _, matrix in total.terms}
        self._users: dict[Matrix, set[Matrix]] = defaultdict(set)
        for matrix in matrices:
            for operand in matrix.inputs:
                self._users[operand].add(matrix)

    def is_needed_whole(self, matrix: Matrix) -> bool:
        """It is a factor, or fusing it would have it worked out again and again."""
        users = self._users[matrix]
        for user in users:
            if user.operation in (PRODUCT, TRANSPOSE):
                return True
            if len(users) > 1 if user.operation == FOLD else (1, 1) != matrix.shape != user.shape:
                return True
        return False

    def view(self, matrix: Matrix, flipped: bool | None = None) -> View:
        """Where the matrix is, once the steps so far have run. `flipped` is only a wish."""
        if matrix not in self._views:
            if matrix.operation == GIVEN:
                view = matrix.operands[0]
            elif matrix.operation == TRANSPOSE:
                view = self.view(matrix.operands[0]).T
            elif matrix.operation == PRODUCT:
                view = self._product(matrix, True if matrix in self._results else flipped)
            else:
                view = self._fold(matrix) if matrix.operation == FOLD else self._entrywise(matrix)
            self._views[matrix] = view
        return self._views[matrix]

    def chain(self, matrix: Matrix) -> _Chain:
        """The entrywise operations that lead to the matrix, from those that are in memory."""
        read: dict[Matrix, None] = {}
        done: dict[Matrix, None] = {}
        self._collect(matrix, read, done)
        whole = [part for part in read if part.shape == matrix.shape]
        first, *others = [part for part in whole if part.operation != GIVEN] or whole
        wish = self._is_flipped(self.view(others[0])) if others and matrix.shape[0] > 1 else None
        flipped = self._is_flipped(self.view(first, wish))
        numbers: dict[Any, int] = {part: i for i, part in enumerate(read | done)}
        operations = tuple(
            (part.operation, *[numbers.get(operand, operand) for operand in part.operands])
            for part in done
        )
        spent = first.operation == PRODUCT and all(
            part is matrix or (self._users[part] <= done.keys() and part not in self._summed)
            for part in [first, *done]
        )
        views = [self.view(part).flipped(flipped) for part in read]
        return _Chain(operations, views, flipped, self.view(first) if spent else None)

    def _collect(self, matrix: Matrix, read: dict[Matrix, None], done: dict[Matrix, None]) -> None:
        if matrix in self._views or not callable(matrix.operation):
            read[matrix] = None
        elif matrix not in done:
            for operand in matrix.inputs:
                self._collect(operand, read, done)
            done[matrix] = None

    def _entrywise(self, matrix: Matrix) -> View:
        operations, operands, flipped, spent = self.chain(matrix)
        out = self._results.get(matrix) or spent or self._allocate(matrix, flipped)
        self.steps.loop(loops.store, operations, operands, *place(out.flipped(flipped)), 0)
        return out

    def _fold(self, matrix: Matrix) -> View:
        values, combine = matrix.operands
        operations, operands, flipped, _ = self.chain(values)
        kernel = partial(loops.fold_columns if flipped else loops.fold_rows, combine=combine)
        out = self._results.get(matrix) or self._allocate(matrix, True)
        adding = _ADDING if matrix in self._results else 0
        self.steps.loop(kernel, operations, operands, *place(out.flipped(flipped)), adding)
        return out

    def _product(self, matrix: Matrix, wish: bool | None) -> View:
        left, right = map(self.view, matrix.operands)
        factors, cost = {False: (left, right), True: (right.T, left.T)}, self.steps.product_cost
        flipped = cost(*factors[True], wish is False) < cost(left, right, wish is True)
        out = self._results.get(matrix)
        if out and flipped:
            self.steps.multiply(out.T, *factors[True], _ADDING)
            return out
        view = self._allocate(matrix, flipped)
        self.steps.multiply(view.flipped(flipped), *factors[flipped])
        if out:
            self.steps.loop(loops.store, (), [view.T], *place(out.T), _ADDING)
        return out or view

    def _allocate(self, matrix: Matrix, flipped: bool) -> View:
        rows, columns = matrix.shape[::-1] if flipped else matrix.shape
        return self.steps.allocate(rows, columns).flipped(flipped)

    def _is_flipped(self, view: View) -> bool:
        return view.strides[0] == self.steps.target.itemsize
