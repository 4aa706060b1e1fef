"""How a checkpoint or a folder knows a problem, a schedule or a function again."""

from anneal.identity.identity import Identity, identify

__all__ = ["Identity", "identify"]
