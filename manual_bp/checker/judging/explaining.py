"""From blocks whose changes are wrong to the places at fault, in the program's own names."""

import linecache
from collections.abc import Iterator

import numpy as np

from manual_bp.checker.judging.comparing import Comparison, Match, Status
from manual_bp.checker.judging.step import Block, Step
from manual_bp.checker.judging.structure import Finding
from manual_bp.gradcheck import PRODUCTS, Divergence, Locator, Node, Site, Values, ancestors, in_order, unmoved

_MOST_BLOCKS = 12
_INCOMPLETE = "{} is the loss's slope in {}, but it is used as the slope in an earlier value."
_NEXT = 12  # sites so near to the first wrong value that they stay suspects
_DERIVATIVES = (  # of the usual activations, from a or from z
    lambda x: x * (1 - x), lambda x: 1 - x**2, lambda x: x > 0, lambda x: x >= 0,
    lambda x: 1 - np.tanh(x) ** 2, lambda x: 1 / (4 * np.cosh(x / 2) ** 2), np.ones_like,
)  # fmt: skip


def explain(comparison: Comparison, match: Match) -> list[Finding]:
    """A finding for each line that spoils some block, in the order in which they run."""
    step, loss = comparison.step, match.loss
    points = [comparison.given(point) for point in comparison.points]
    locator = Locator(step.replay, points, loss.function, loss.outputs, step.seeds, step.backward)
    sound = step.replay.ancestors(_changes(step, match.having(Status.RIGHT)))
    divergences = []
    for block in match.having(Status.WRONG)[:_MOST_BLOCKS]:
        some = _changes(step, [block])
        found = [locator.divergence(change) for change in some[:: max(1, len(some) // 6)]]
        divergences.append(
            (min(found, key=lambda d: (d.wrong.kind == "change", d.wrong.index)), block)
        )
    findings: dict[object, Finding] = {}
    by_last_right: dict[Node | None, Finding] = {}
    spoiled: list[tuple[Node, Finding]] = []
    for divergence, block in sorted(divergences, key=lambda pair: pair[0].wrong.index):
        before = step.replay.ancestors([divergence.wrong])
        span = divergence.wrong.site.span
        earlier = next((finding for node, finding in spoiled if node in before), None)
        if not earlier and divergence.right not in {None, *sound} and (earlier := by_last_right.get(divergence.right)):
            if (span.file, span.statement) not in findings:  # it fails two users, so it is at fault
                earlier.sites.insert(0, divergence.right.site)
                earlier.right, earlier.wrong = "", _INCOMPLETE.format(*map(_called, (divergence.right, divergence.of)))
        if finding := earlier or findings.get((span.file, span.statement)):
            finding.weights.append(block.name)
        else:
            finding = _described(divergence, block, step, locator, match)
            odd = _odd_derivatives(divergence.wrong, step, locator.points[0])
            finding.sites = [*odd, *_innocent_last(finding.sites, sound, step)]
            findings[span.file, span.statement] = finding
            by_last_right[divergence.right] = finding
            spoiled.append((divergence.wrong, finding))
    return [*findings.values(), *_scaled(step, match, sound)]


def climbing(step: Step, match: Match) -> Finding:
    """Every block moves up its gradient: the fault is in the updates, or where they all begin."""
    updates = [update.new.site for update in step.updates]
    path = [node.site for node in in_order(step.backward)]
    shared = len({site.span.statement for site in updates}) > 1
    sites = [*path, *updates] if shared else [*updates, *path]
    wrong = f"Each change is {match.factor:.3g} times the gradient of {match.loss.words}, not against it."
    return Finding("update-climbs", sites, [block.name for block in step.blocks], wrong)


def _changes(step: Step, blocks: list[Block]) -> list[Node]:
    return [step.changes[update] for block in blocks for update in block.updates]


def _innocent_last(sites: list[Site], sound: set[Node], step: Step) -> list[Site]:
    """A line that only ever computes values which right blocks rest on is unlikely to be at fault."""
    guilty = {node.site for node in step.feeding - sound}
    return sorted(sites, key=lambda site: site not in guilty and site not in sites[:_NEXT])


def _odd_derivatives(wrong: Node, step: Step, point: Values) -> Iterator[Site]:
    """Other lines that give this statement a factor, if it is no usual derivative of their input."""
    line, known = wrong.site.span.statement, step.forward | step.backward
    statement = ancestors([wrong], lambda n: [p for p in step.replay.parents(n) if p.site.span.statement == line])
    for factor in (p for node in in_order(statement) for p in step.replay.parents(node)):
        if factor in known or not factor.function or factor.site.span.statement == line:
            continue
        inside = ancestors([factor], lambda n: step.replay.parents(n) if n not in step.forward else [])
        inputs = [np.asarray(point[n]) for n in inside & step.forward if n.shape == factor.shape]
        usual = (np.allclose(point[factor], f(x)) for x in inputs for f in _DERIVATIVES)
        if len(inputs) == 1 and not unmoved(factor) in known and not any(usual):
            yield factor.site


def _scaled(step: Step, match: Match, sound: set[Node]) -> Iterator[Finding]:
    """Blocks with a factor of their own. The fault lies where their path parts from the others'."""
    by_factor: dict[str, list[Block]] = {}
    for block in match.having(Status.SCALED):
        by_factor.setdefault(f"{(match.factors[block] or 0) / (match.factor or 1):.3g}", []).append(
            block
        )
    for ratio, blocks in by_factor.items():
        paths = [step.replay.ancestors(_changes(step, [block])) - sound for block in blocks]
        own = in_order(set.union(*paths) - step.forward)
        shared = set.intersection(*paths)
        scaling = {"truediv", "mean", "neg"}
        own.sort(
            key=lambda node: (
                node not in shared,
                node not in step.backward,
                node.kind not in scaling,
            )
        )
        climbs = (match.factors[blocks[0]] or 0) > 0
        names = [block.name for block in blocks]
        others = ", ".join(block.name for block in match.having(Status.RIGHT)[:4])
        wrong = f"The step is {ratio} times what it would be with the factor of {others}."
        sites = [node.site for node in own if node.function] or [blocks[0].updates[0].new.site]
        if (len(blocks) == 1 and climbs) or _is_a_rate(1 / float(ratio), step):
            sites.insert(0, blocks[0].updates[0].new.site)
        yield Finding("update-climbs" if climbs else "unequal-factors", sites, names, wrong)


def _is_a_rate(number: float, step: Step) -> bool:
    """Whether some update's own statement multiplies by it."""
    statements = {update.new.site.span.statement for update in step.updates}
    products = (n for n in step.feeding if n.kind == "mul" and n.site.span.statement in statements)
    factors = (getattr(a, "value", a) for node in products for a in node.arguments)
    return any(isinstance(x, float) and np.isclose(x, number, 1e-2) for x in factors)


def _described(
    divergence: Divergence, block: Block, step: Step, locator: Locator, match: Match
) -> Finding:
    wrong, right, of = divergence.wrong, divergence.right, divergence.of
    finding = Finding("", [wrong.site, *divergence.suspects], [block.name])
    if right and of and not (wrong.kind == "change" and right in wrong.parents):
        finding.right = f"{_called(right)} is still right: it is the loss's slope in {_called(of)}."
    update = min(block.updates, key=lambda u: wrong not in step.replay.ancestors([step.changes[u]]))
    change = step.changes[update]
    is_delta = bool(wrong.name) and wrong.name != update.name
    subject = wrong.name if is_delta else f"The change to {block.name}"
    finding.wrong = f"{subject} is the first value that is not{' right' * (not finding.right)}."
    point = locator.points[0]
    weight = step.nodes[update.sources[0]]
    if match.factor and len(update.sources) == 1:
        # Scaled as the right blocks are, so that the two rows can be compared.
        yours = np.ravel(point[change]) / match.factor
        places = np.argsort(-abs(yours))[:3]
        within = np.ravel(update.addresses)[places] - (weight.index << 32)
        finding.numbers = {
            f"your gradient of {block.name}": yours[places].tolist(),
            "the true one": locator.entries(weight, within).tolist(),
        }
    finding.mistake = _named(wrong, change, step)
    passed = step.replay.ancestors([wrong]) & step.backward
    products = [n for n in in_order(passed) if n.kind in PRODUCTS]
    back = [n for n in products if any(unmoved(p) in step.weights for p in n.parents)]
    finding.is_at_output = not back and not match.having(Status.RIGHT)
    here = [n for n in products if n.site.span.statement == wrong.site.span.statement]
    if not any(unmoved(p) in step.forward for n in here for p in n.parents):
        finding.if_wrong_delta = "bias-before-derivative"
    elif back:
        finding.if_wrong_delta = "raw-error-sent-back"
    return finding


def _named(wrong: Node, change: Node, step: Step) -> str:
    """The mistakes that have a shape of their own. An edit that cures one may name others."""
    terms = [unmoved(term) for term in change.parents]
    if change.size > 1 and all(term.size < change.size for term in terms):
        summed = any(
            n.kind in ("sum", "mean") and n.size == 1
            for n in step.replay.ancestors(terms) & step.backward
        )
        return "bias-summed-without-axis" if summed else "gradient-broadcasts"
    return ""


def _called(node: Node) -> str:
    """Its name, or else its own text."""
    span = node.site.span
    text = linecache.getline(span.file, span.line).encode()[slice(*span.columns)].decode(errors="ignore")
    whole = text and text.count("(") == text.count(")") and node.site.caller
    return node.name or (f"`{text}`" if whole else f"a value on line {span.line}")
