"""Input past a limit is refused before it can use much memory or time."""

import gzip
import subprocess
import sys
import zipfile

import pytest

READ_UNDER_A_CAP = """
import pathlib, resource, sys
import anneal, anneal.storage, openpyxl
anneal.storage.formats.load_formats()
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for file in pathlib.Path(sys.argv[1]).iterdir():
    try:
        anneal.read(file)
    except anneal.InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads its own size from /proc")
def test_oversize_files_are_refused_under_a_cap(tmp_path):
    megabyte = gzip.compress(b"1,2\n" * 2**18)
    files = {
        "cities.tsp": b"TYPE: TSP\nDIMENSION: 99999999999\nEDGE_WEIGHT_TYPE: EUC_2D\n"
        b"NODE_COORD_SECTION\n1 0 0\n",
        "graph.col": b"p edge 4000000000 1\ne 1 2\n",
        "cut.txt": b"4000000000 1\n1 2 1\n",
        "model.qubo": b"p qubo 0 4000000000 0 1\n0 1 1\n",
        "bomb.csv.gz": megabyte * 4096,
        "long.csv.gz": gzip.compress(b"x,y\n") + megabyte * 30,
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with zipfile.ZipFile(
        tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as book:
        book.writestr("xl/sharedStrings.xml", bytes(257 * 2**20))
    printed = subprocess.check_output([sys.executable, "-c", READ_UNDER_A_CAP, tmp_path], text=True)
    refusals = printed.splitlines()
    assert len(refusals) == len(files) + 1
    assert all(any(word in line for word in ("limit", "at most", " to ")) for line in refusals)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads its own size from /proc")
def test_long_labels_and_wide_tables_stay_under_a_cap(tmp_path):
    n = 40_000
    headings = ",".join(f"c{i}" for i in range(n))
    rows = "".join(f"{i},{i}\n" for i in range(n))
    (tmp_path / "wide.csv").write_text(f"x,y,{headings}\n{rows}1,5{',' * n}z\n")
    node = f'<node id="a{"." * 10**6}!"/>'
    (tmp_path / "dots.graphml").write_text(f"<graphml><graph>{node}</graph></graphml>")
    program = READ_UNDER_A_CAP.replace("(file)", "(file, 'tsp')")
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True)
    (refusal,) = printed.splitlines()
    assert "wide.csv: a table may have" in refusal
