"""Steps that threads draw on as they go, so that a fast one doesn't wait for a slow one."""

import threading

#: The last portions are so many times shorter than a thread's equal share.
_FINEST = 8


class Quota:
    """Each portion is half of an equal share of the rest (Polychronopoulos and Kuck, 1987)."""

    def __init__(self, steps: int, replicas: int) -> None:
        self._replicas, self._left = replicas, steps * replicas
        self._least, self._lock = max(1, steps // _FINEST), threading.Lock()

    def take(self, replicas: int) -> int:
        """Return how many more steps each of a thread's replicas should make, or 0 at the end."""
        with self._lock:
            portion = max(self._left // (2 * self._replicas), self._least)
            steps = min(portion, self._left // replicas)
            self._left -= steps * replicas
            return steps

    def cancel(self) -> None:
        with self._lock:
            self._left = 0
