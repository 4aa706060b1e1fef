import pytest

import anneal


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def read(content, kind=None, name="table.csv", **options):
        file = folder / name
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return anneal.read(file, kind, **options)

    return read
