"""Data frames, for which pandas is an extra that is imported on first use."""

from types import ModuleType

from anneal.errors import InputError

__all__ = ["import_pandas"]


def import_pandas() -> ModuleType:
    try:
        import pandas
    except ImportError:
        raise InputError(
            "a data frame needs pandas: install the extra anneal[pandas], with "
            'pip install ".[pandas]" in the project\'s folder, or run pip install pandas'
        ) from None
    return pandas
