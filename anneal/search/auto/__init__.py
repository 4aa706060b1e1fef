"""The strategy `"auto"`, which plans the search for a problem that nobody has tuned."""

from anneal.search.auto.strategy import Auto

__all__ = ["Auto"]
