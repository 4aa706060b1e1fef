"""A leg of the plan, laid out in stages."""

from typing import NamedTuple


class Course(NamedTuple):
    """It `begins`, `descends` and `ends` at these shares of the budget."""

    method: str
    begins: float
    descends: float
    ends: float
    #: How far along a whole cooling it sets out.
    onset: float
    cooling_stages: int
    descent_stages: int

    def cooling_stage(self, progress: float) -> tuple[float, float]:
        """Return where the stage that begins now ends, and how far along the cooling it is."""
        end = _stage_end(progress, self.begins, self.descends, self.cooling_stages)
        middle = ((progress + end) / 2 - self.begins) / (self.descends - self.begins)
        return end, self.onset + (1 - self.onset) * middle

    def descent_stage(self, progress: float) -> tuple[float, float]:
        """Return the same for the descent."""
        end = _stage_end(progress, self.descends, self.ends, self.descent_stages)
        length = self.ends - self.descends
        return end, (end - self.descends) / length if length else 1.0


def _stage_end(progress: float, begins: float, ends: float, stages: int) -> float:
    """A late run begins a stage anywhere, so the last takes in whatever is left over."""
    length = (ends - begins) / stages
    return ends if progress + 1.5 * length > ends else progress + length
