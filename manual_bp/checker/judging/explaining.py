"""From blocks whose changes are wrong to the places at fault, in the program's own names."""

import linecache
from collections.abc import Iterator

import numpy as np

from manual_bp.checker.judging.comparing import Comparison, Match, Status
from manual_bp.checker.judging.step import WeightBlock
from manual_bp.checker.judging.structure import Finding
from manual_bp.gradcheck import (
    ENTRY_BITS,
    PRODUCTS,
    Divergence,
    Locator,
    Node,
    Site,
    ancestors,
    in_order,
    unmoved,
)
from manual_bp.primitives import Array

_MOST_BLOCKS, _MOST_UPDATES = 12, 6  # to walk back from
_NEXT = 12  # sites so near to the first wrong value that they stay suspects
_DERIVATIVES = (  # of the usual activations, from a or from z
    lambda x: x * (1 - x), lambda x: 1 - x**2, lambda x: x > 0, lambda x: x >= 0,
    lambda x: 1 - np.tanh(x) ** 2, lambda x: 1 / (4 * np.cosh(x / 2) ** 2), np.ones_like,
)  # fmt: skip


def explain(comparison: Comparison, match: Match) -> list[Finding]:
    """A finding for each line that spoils some block, in the order in which they run."""
    if match.fits and (match.factor or 0) < 0:
        return []
    explainer = _Explainer(comparison, match)
    if match.fits:
        return [explainer.climbing()]
    return [*explainer.wrong_blocks(), *explainer.scaled_blocks()]


class _Explainer:
    def __init__(self, comparison: Comparison, match: Match) -> None:
        step = self.step = comparison.step
        self.match = match
        points, loss = [*map(comparison.given, comparison.points)], match.loss
        self.locator = Locator(
            step.replay, points, loss.function, loss.outputs, step.seeds, step.backward
        )
        self.point = self.locator.points[0]
        self.forward_lines = set(map(_statement, step.forward & step.moving - step.weights))
        self.sound = self._feeding(*match.having(Status.RIGHT))  # what the right blocks rest on

    def climbing(self) -> Finding:
        """Every block moves up its gradient: the fault is in the update, or where all begin."""
        step, match = self.step, self.match
        updates = [update.new.site for update in step.updates]
        path = [node.site for node in in_order(step.backward)]
        several = len({site.span.statement for site in updates}) > 1
        sites = self._negated_derivatives() + (path + updates if several else updates + path)
        wrong = f"Each change is +{match.factor:.3g} times the gradient of {match.loss.words}."
        return Finding("update-climbs", sites, [block.name for block in step.blocks], wrong)

    def wrong_blocks(self) -> list[Finding]:
        blocks = self.match.having(Status.WRONG)[:_MOST_BLOCKS]
        divergences = sorted(
            ((self._divergence(b), b) for b in blocks), key=lambda d: d[0].wrong.index
        )
        found: list[tuple[Divergence, Finding]] = []
        for divergence, block in divergences:
            earlier = (f for first, f in found if self._shares_a_fault(divergence, first, f))
            if finding := next(earlier, None):
                finding.weights.append(block.name)
            else:
                found.append((divergence, self._finding(divergence, block)))
        return [finding for _, finding in found]

    def scaled_blocks(self) -> Iterator[Finding]:
        """Those with a factor of their own. The fault lies where their path leaves the others'."""
        step, match = self.step, self.match
        by_ratio: dict[float, list[WeightBlock]] = {}
        for block in match.having(Status.SCALED):
            ratio = (match.factors[block] or 0) / (match.factor or 1)
            by_ratio.setdefault(float(f"{ratio:.3g}"), []).append(block)
        for ratio, blocks in by_ratio.items():
            paths = [self._feeding(block) - self.sound for block in blocks]
            shared, own = set.intersection(*paths), in_order(set.union(*paths) - step.forward)
            scaling = ("truediv", "mean", "sum", "neg")
            own.sort(key=lambda n: (n not in shared, n not in step.backward, n.kind not in scaling))
            sites, update = [n.site for n in own if n.function], blocks[0].updates[0].new.site
            lines = {_statement(u.new) for block in blocks for u in block.updates}
            in_update = (len(lines) == 1 and ratio < 0) or self._is_a_rate(1 / ratio)
            # The others may be the odd ones: a mean among sums.
            means = (n.site for n in in_order(self.sound & step.backward) if n.kind == "mean")
            sites[1:1] = means
            others = ", ".join(block.name for block in match.having(Status.RIGHT)[:4])
            yield Finding(
                "update-climbs" if ratio < 0 else "unequal-factors",
                self._negated_derivatives() + ([update, *sites] if in_update else [*sites, update]),
                [block.name for block in blocks],
                f"The step is {ratio:g} times what it would be with the factor of {others}.",
            )

    def _feeding(self, *blocks: WeightBlock) -> set[Node]:
        return self.step.replay.ancestors(self.step.changes[u] for b in blocks for u in b.updates)

    def _divergence(self, block: WeightBlock) -> Divergence:
        some = block.updates[:: max(1, len(block.updates) // _MOST_UPDATES)]
        found = [self.locator.divergence(self.step.changes[update]) for update in some]
        return min(found, key=lambda each: (each.wrong.kind == "change", each.wrong.index))

    def _shares_a_fault(self, later: Divergence, first: Divergence, finding: Finding) -> bool:
        follows = first.wrong in self.step.replay.ancestors([later.wrong])
        if follows or _statement(first.wrong) == _statement(later.wrong):
            return True
        right, of = first.right, first.of
        if not (right and of) or right is not later.right or right in self.sound:
            return False
        finding.sites.insert(0, right.site)  # every line that uses it goes wrong, so it is at fault
        finding.right = ""
        finding.wrong = f"{_called(right)} is the slope in {_called(of)}, but is used as a later δ."
        return True

    def _finding(self, divergence: Divergence, block: WeightBlock) -> Finding:
        step, (wrong, right, of, suspects) = self.step, divergence
        # A line that computes only what right blocks rest on is unlikely to be at fault.
        doubted = {node.site for node in step.feeding - self.sound} | set(suspects[:_NEXT])
        sites = [*self._odd_derivatives(wrong), *self._where_a_bias_parts(block)]
        finding = Finding(
            "", sites + sorted(suspects, key=lambda s: s not in doubted), [block.name]
        )
        if right and of and not (wrong.kind == "change" and right in wrong.parents):
            finding.right = (
                f"{_called(right)} is still right: it is the loss's slope in {_called(of)}."
            )
        update = min(
            block.updates, key=lambda u: wrong not in step.replay.ancestors([step.changes[u]])
        )
        subject = (
            wrong.name if wrong.name not in ("", update.name) else f"The change to {block.name}"
        )
        if finding.right and right and subject == right.name:
            subject = f"The new {subject}"
        finding.wrong = f"{subject} is the first value that is not{' right' * (not finding.right)}."
        change = step.changes[update]
        if self.match.factor and len(update.sources) == 1:
            yours = np.ravel(self.point[change]) / self.match.factor  # as the right blocks scale
            places = np.argsort(-abs(yours))[:3]
            within = np.ravel(update.addresses)[places] % 2**ENTRY_BITS
            true = self.locator.entries(step.nodes[update.sources[0]], within)
            finding.numbers = {
                f"your gradient of {block.name}": yours[places].tolist(),
                "the true one": true.tolist(),
            }
        self._name(finding, wrong, change)
        return finding

    def _name(self, finding: Finding, wrong: Node, change: Node) -> None:
        """Two mistakes have a shape of their own. For others, note what an edit will need."""
        step = self.step
        passed = in_order(step.replay.ancestors([wrong]) & step.backward)
        if all(unmoved(term).size < change.size for term in change.parents):
            summed = any(n.kind in ("sum", "mean") and n.size == 1 for n in passed)
            finding.mistake = "bias-summed-without-axis" if summed else "gradient-broadcasts"
        factors = [(n, unmoved(p)) for n in passed if n.kind in PRODUCTS for p in n.parents]
        sent_back = any(factor in step.weights for _, factor in factors)
        finding.is_at_output = not sent_back and not self.match.having(Status.RIGHT)
        if not any(f in step.forward for n, f in factors if _statement(n) == _statement(wrong)):
            finding.if_wrong_delta = "bias-before-derivative"
        elif sent_back:
            finding.if_wrong_delta = "raw-error-sent-back"

    def _where_a_bias_parts(self, block: WeightBlock) -> list[Site]:
        """A bias's gradient is a sum of δs. If the δs are right, it took the wrong ones."""
        step = self.step
        own = in_order(self._feeding(block) & step.backward - self.sound)
        factors = {p for node in own for p in node.parents} - step.backward
        is_sum = factors.isdisjoint(step.moving) and step.forward.isdisjoint(map(unmoved, factors))
        kept = [p.stored for node in own[:1] for p in node.parents if p in step.backward]
        handed = [site for site in kept if site.span.name.endswith("]")]  # put in a list as it is
        return [*handed, *(node.site for node in own[:1])] if is_sum else []

    def _odd_derivatives(self, wrong: Node) -> list[Site]:
        """Other lines that give this one a factor that is no usual derivative of their input."""
        return [site for site, slope, x in self._factors(wrong) if not _is_derivative(slope, x)]

    def _negated_derivatives(self) -> list[Site]:
        products = {n.site: n for n in in_order(self.step.backward) if n.kind == "mul"}
        factors = (factor for node in products.values() for factor in self._factors(node))
        return [site for site, slope, x in factors if _is_derivative(-1.0 * slope, x)]

    def _factors(self, node: Node) -> Iterator[tuple[Site, Array, Array]]:
        """What a statement takes from lines that compute it from one forward value, and that."""
        step, parents = self.step, self.step.replay.parents
        here = ancestors(
            [node], lambda n: [p for p in parents(n) if _statement(p) == _statement(node)]
        )
        for factor in (p for n in in_order(here) for p in parents(n) if p not in here):
            is_forward = unmoved(factor) in step.forward or _statement(factor) in self.forward_lines
            if not (is_forward or factor in step.backward):
                inside = ancestors([factor], lambda n: [] if n in step.forward else parents(n))
                inputs = [n for n in inside & step.forward if n.shape == factor.shape]
                if len(inputs) == 1:
                    yield (
                        factor.site,
                        np.asarray(self.point[factor]),
                        np.asarray(self.point[inputs[0]]),
                    )

    def _is_a_rate(self, number: float) -> bool:
        """Whether some update's own statement multiplies by it."""
        statements = {_statement(update.new) for update in self.step.updates}
        products = (n for n in self.step.feeding if n.kind == "mul" and _statement(n) in statements)
        factors = (getattr(a, "value", a) for node in products for a in node.arguments)
        return any(isinstance(x, float) and np.isclose(x, number, 1e-2) for x in factors)


def _is_derivative(slope: Array, x: Array) -> bool:
    return bool(np.any(slope)) and any(np.allclose(slope, f(x)) for f in _DERIVATIVES)


def _statement(node: Node) -> tuple[str, int]:
    return node.site.span.file, node.site.span.statement


def _called(node: Node) -> str:
    """Its name, or else its own text."""
    span = node.site.span
    line = linecache.getline(span.file, span.line).encode()
    text = line[slice(*span.columns)].decode(errors="ignore")
    is_whole = text and text.count("(") == text.count(")")
    return node.name or (f"`{text}`" if is_whole else f"a value on line {span.line}")
