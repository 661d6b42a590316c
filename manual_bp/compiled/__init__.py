"""The equations, compiled by Numba and run on blocks of rows. From the outside in:

objective, schedule       what users call, and how an evaluation is cut up
team, board               helper threads, and how they share tasks
cache, kernel             one evaluation, compiled once and kept on disk
translation, matrices     equations.py, and the array notation it uses, for Numba
layers, arena             where its matrices are kept
products                  matrix products, in tiles
blas, blas_threads        BLAS, and its own threads
loops, lanes, elementary  entrywise formulas on SIMD registers
structs                   plain structs for all of these
"""

from manual_bp.compiled.blas_threads import single_threaded_blas
from manual_bp.compiled.objective import Objective
from manual_bp.compiled.schedule import Schedule

__all__ = ["Objective", "Schedule", "single_threaded_blas"]
