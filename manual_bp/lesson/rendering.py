"""The templates, and what all of them may use."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from manual_bp.core.network import dashed
from manual_bp.core.tracing import quantities, summary
from manual_bp.lesson import numerals, typesetting, walkthrough, working
from manual_bp.lesson.calculation import Calculation
from manual_bp.lesson.diagram import Diagram


def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        extensions=[typesetting.DollarMath],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    templates.filters.update(
        math=typesetting.math,
        breakable=typesetting.breakable,
        prose=typesetting.prose,
        source=typesetting.source,
        brief=numerals.brief,
        decimal=numerals.decimal,
        fixed=numerals.fixed,
        dashed=dashed,
        summary=summary,
    )
    templates.globals.update(
        Calculation=Calculation,
        Diagram=Diagram,
        quantities=quantities,
        walkthrough=walkthrough,
        working=working,
    )
    return templates
