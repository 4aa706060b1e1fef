"""Graph colouring: the fewest conflicts with k colours, or the fewest colours with no conflict."""

from problems.coloring.model import Coloring

__all__ = ["Coloring"]
