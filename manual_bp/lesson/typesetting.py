"""Mathematics and source code as HTML. Browsers draw MathML with no script."""

import inspect
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import pygments
from jinja2.ext import Extension
from latex2mathml.converter import convert
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from manual_bp import equations, variants

# What TeX does by itself, and a browser must be told.
_BEFORE = {
    r"\\log(?! ?(\(|\\left))": r"\\log\\,",
    r"\\sum_": r"\\sum\\limits_",
    r"\\mathtt": r"\\texttt",
    r"\\_": "_",
    ";": r";\\,",
    "'": r"\\text{′}",
}
_AFTER = {
    "<math .*?>": "<math>",
    "<mi>(&#x00394;|&#x00398;)": r'<mi mathvariant="normal">\1',  # Δ and Θ stand upright
    "<mo>(&#x02202;|&#x0002F;)</mo>": r'<mi mathvariant="normal">\1</mi>',  # ∂ and / sit close
    "(&#x00028;|&#x0003D;)</mo><mo>(?=&#x02212;)": r'\1</mo><mo form="prefix">',  # − after ( or =
}
_BREAKS = ("=", "+", "−", "≈", "·")


@cache
def math(tex: str) -> Markup:
    for pattern, replacement in _BEFORE.items():
        tex = re.sub(pattern, replacement, tex)
    mathml = convert(tex)
    for pattern, replacement in _AFTER.items():
        mathml = re.sub(pattern, replacement, mathml)
    return Markup(mathml)


def breakable(tex: str) -> Markup:
    """In pieces, cut before each sign that is outside all brackets. MathML itself never wraps."""
    pieces, depth, previous = [""], 0, ""
    for part in ElementTree.fromstring(math(tex))[0]:
        sign = part.text if part.tag == "mo" else None
        if sign in _BREAKS and depth == 0 and pieces[-1] and previous not in _BREAKS:
            part.set("form", "infix")
            pieces.append("")
        depth += (sign in ("(", "[")) - (sign in (")", "]"))
        pieces[-1] += ElementTree.tostring(part, "unicode", short_empty_elements=False)
        previous = sign or ""
    maths = "<wbr>".join(f"<math><mrow>{piece}</mrow></math>" for piece in pieces)
    return Markup(f'<span class="breakable">{maths}</span>')


def prose(text: str) -> Markup:
    """The package's own HTML or text, with its $...$ typeset."""
    return Markup(re.sub(r"\$([^$]+)\$", lambda found: math(found[1]), text))


class DollarMath(Extension):
    """Typesets $...$ in a template's own text, before any of the user's text is put in."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return str(prose(source)) if name and name.endswith(".html") else source


class Listing(NamedTuple):
    file: str
    line: int
    html: Markup


def source(name: str) -> Listing:
    """A shipped function, as it stands in its file."""
    module = equations if hasattr(equations, name) else variants
    lines, first = inspect.getsourcelines(getattr(module, name))
    html = pygments.highlight("".join(lines), PythonLexer(), HtmlFormatter(nowrap=True))
    spans = "".join(f"<span>{line}\n</span>" for line in html.splitlines())
    return Listing(Path(inspect.getfile(module)).name, first, Markup(spans))
