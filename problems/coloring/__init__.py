"""Graph colouring: the fewest conflicts with k colours, or the fewest colours with no conflict."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from problems.coloring.model import Coloring

__all__ = ["Coloring"]


def __getattr__(name: str) -> Any:
    # Imported on first use, since reading a file of any kind imports `formats`.
    if name != "Coloring":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from problems.coloring import model

    return model.Coloring
