"""The lesson: one HTML page, whose code, derivations and numbers all come from the package."""

from manual_bp import gates
from manual_bp.core.functions import forward, predict
from manual_bp.lesson import experiments, plots
from manual_bp.lesson.example import Example, default_example
from manual_bp.lesson.oracles import OtherWays
from manual_bp.lesson.practice import Practice
from manual_bp.lesson.rendering import environment
from manual_bp.proofs import INDUCTION, SCOPE, Result, stated, typeset


def render(results: list[Result], own: Example | None = None) -> str:
    """With `own`, it begins with that example's key, and walks through it if it can be drawn."""
    templates = environment()
    templates.filters["exact"] = typeset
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
        OtherWays=OtherWays,
        practice=Practice(own if own and Practice.suits(own) else standard),
    )
