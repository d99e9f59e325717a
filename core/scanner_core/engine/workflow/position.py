"""Where a worker is in its batch. The coordinator reads it to name the cause of a hang or crash."""

import ctypes

# The stages that are not steps of a workflow. A step has a positive number.
CATEGORIES = -1
READING = -2
RECORD = -3
CHECKS = -4

WHOLE_BATCH = -1
"""The job that a worker is at while one call has the whole batch."""


class Position(ctypes.Structure):
    """In a worker process, this lives in memory that is shared with the coordinator."""

    step: int
    job: int
    moves: int
    """Changes whenever the worker makes progress that `step` and `job` may not show."""

    _fields_ = (("step", ctypes.c_int64), ("job", ctypes.c_int64), ("moves", ctypes.c_int64))

    def move(self, step: int, job: int) -> None:
        self.step, self.job = step, job
        self.moves += 1
