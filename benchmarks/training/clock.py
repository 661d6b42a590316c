"""On one core, times are of the processor, so that other programs do not disturb them."""

import os
import time

from manual_bp.machine import cores

ONE_CORE = cores() == 1
now = time.process_time if ONE_CORE else time.perf_counter


def now_for_children():
    return os.times().children_user + os.times().children_system if ONE_CORE else now()
