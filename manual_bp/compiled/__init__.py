"""The equations as machine code, run on blocks of rows. From the outside in:

objective, schedule   what users call, and how an evaluation is cut up
plan, team            one evaluation as a table of tasks, and the threads that help with it
translation, graph    equations.py, run on matrices that record what is done to them
fusion, steps, views  that record as calls of kernels, on places in memory
native/               the kernels, and the code that runs tasks
"""

from manual_bp.compiled.objective import Objective, can_compile
from manual_bp.compiled.schedule import Schedule

__all__ = ["Objective", "Schedule", "can_compile"]
