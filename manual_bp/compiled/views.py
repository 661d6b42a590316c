"""Where a matrix lies in memory, in terms that hold for every block and thread."""

from typing import NamedTuple

from manual_bp.compiled.native.tasks import Field


class Rows(int):
    """The most rows in a block. As an argument of a step, it stands for those that there are."""


class View(NamedTuple):
    base: Field  # the word of a task that holds the address
    offset: int  # in bytes, as the strides are
    shape: tuple[int, int]
    strides: tuple[int, int]

    @property
    def address(self) -> tuple[Field, int]:
        return self.base, self.offset

    @property
    def T(self) -> "View":
        return View(self.base, self.offset, self.shape[::-1], self.strides[::-1])

    def columns(self, start: int, stop: int) -> "View":
        offset = self.offset + start * self.strides[1]
        return View(self.base, offset, (self.shape[0], stop - start), self.strides)

    def flipped(self, flip: bool) -> "View":
        return self.T if flip else self
