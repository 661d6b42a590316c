"""The lesson: one HTML page, whose code, derivations and numbers all come from the package."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from manual_bp import gates
from manual_bp.core.functions import forward, predict
from manual_bp.core.network import dashed
from manual_bp.core.tracing import quantities, summary
from manual_bp.lesson import experiments, plots, typesetting, walkthrough
from manual_bp.lesson.diagram import Diagram
from manual_bp.lesson.example import Example, default_example
from manual_bp.proofs import INDUCTION, SCOPE, Result, stated, typeset

__all__ = ["Example", "render"]


def render(results: list[Result], own: Example | None = None) -> str:
    """The page. It walks through `own` if that can be drawn, and else summarises it."""
    templates = Environment(
        loader=PackageLoader(__name__),
        extensions=[typesetting.DollarMath],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        math=typesetting.math,
        prose=typesetting.prose,
        fixed=typesetting.fixed,
        brief=typesetting.brief,
        source=typesetting.source,
        exact=typeset,
        dashed=dashed,
        summary=summary,
    )
    templates.globals["results"] = {result.theorem.name: result for result in results}
    standard = default_example()
    return templates.get_template("page.html").render(
        own=own,
        worked=own if own and own.drawable else standard,
        standard=standard,
        stated=stated(),
        scope=SCOPE,
        induction=INDUCTION,
        gates=gates,
        experiments=experiments,
        plots=plots,
        forward=forward,
        predict=predict,
        quantities=quantities,
        walkthrough=walkthrough,
        Diagram=Diagram,
    )
