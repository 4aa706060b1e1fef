"""What the pages of a comparison and of a tuning share: one file, which holds its pictures."""

import base64
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from anneal.files import make_folder, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Picture(NamedTuple):
    description: str
    #: An address that holds the picture itself.
    source: str


def figure_file(folder: Path, name: str) -> Path:
    return folder / "figures" / f"{re.sub(r'[^A-Za-z0-9.]+', '-', name.replace(',', ''))}.pdf"


def save_picture(figure: "Figure", folder: Path, name: str) -> Picture:
    """Write a figure as PDF, and return it for the page."""
    from anneal.plot.figures import render

    make_folder(folder / "figures")
    with replacing(figure_file(folder, name)) as scratch:
        scratch.write_bytes(render(figure, "pdf"))
    source = "data:image/svg+xml;base64," + base64.b64encode(render(figure, "svg")).decode()
    return Picture(figure.get_suptitle(), source)


def write_page(folder: Path, template: str, **values: Any) -> None:
    import jinja2

    loader = jinja2.PackageLoader(__package__, "templates")
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    with replacing(folder / "report.html") as scratch:
        page = pages.get_template(f"{template}.html.jinja").render(**values)
        scratch.write_text(page, "utf-8", "backslashreplace")
