"""Files that hold problems and their solutions."""

from anneal.files.atomic import replacing, require_writable
from anneal.storage.formats import Format, Instance, read
from anneal.storage.source import Source

__all__ = ["Format", "Instance", "Source", "read", "replacing", "require_writable"]
