"""Files: problems that are read, and results and checkpoints that are written."""

from anneal.storage.atomic import replacing, require_writable
from anneal.storage.formats import Format, Instance, read
from anneal.storage.source import Source

__all__ = ["Format", "Instance", "Source", "read", "replacing", "require_writable"]
