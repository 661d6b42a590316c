"""Mistakes that show in the flow of a step's data, whatever its numbers."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from manual_bp.checker.judging.step import Step
from manual_bp.checker.judging.updates import Update
from manual_bp.gradcheck import ENTRY_BITS, PRODUCTS, Node, Site, ancestors, in_order, unmoved

_INITIAL = 20  # operations, at most, that make one initial weight
_ADDITIONS = ("add", "sub", "sum")
_BIAS = re.compile(r"bias|sesgo|biais|vi[eé]s|偏置|(^|[._'\"])b(\d+|_\w+|[hoyxz]|out)?\b", re.I)


@dataclass
class Finding:
    """One fault. `sites` are the places where it may be, the likeliest first."""

    mistake: str  # an id, if it has one
    sites: list[Site]
    weights: list[str]  # whose change it spoils
    wrong: str = ""
    right: str = ""
    numbers: dict[str, list[float]] = field(default_factory=dict)
    is_at_output: bool = False
    if_wrong_delta: str = ""  # the mistake, should another δ in its place be the cure


def structural_faults(step: Step, following: Step | None) -> Iterator[Finding]:
    yield from _broadcasts(step)
    yield from _every_target(step)
    yield from _updated_too_early(step)
    yield from _never_reset(step)
    yield from _discarded(step)
    yield from _without_error(step)
    if following:
        yield from _not_stored(step, following)
        yield from _shrunk(step, following)


def _broadcasts(step: Step) -> Iterator[Finding]:
    """A bias may start as one number and become a row, but not a row for each example."""
    for update in step.updates:
        first: Any = update.old
        while type(first) is Node and first.site is update.new.site and first.arguments:
            first = min(first.arguments, key=lambda a: a.index if type(a) is Node else -1)
        shape, size = getattr(first, "shape", ()), getattr(first, "size", 1)
        is_row = sum(n > 1 for n in update.new.shape) < 2
        if update.new.size > size and not (size == 1 and is_row):
            path = in_order(ancestors([update.new]) & step.backward)[::-1]
            wrong = f"{update.name} has shape {shape}, and {update.new.shape} afterwards."
            sites = [update.new.site, *(node.site for node in path)]
            yield Finding("gradient-broadcasts", sites, [update.name], wrong)


def _every_target(step: Step) -> Iterator[Finding]:
    """A column of outputs less a row of targets."""
    for error in in_order(e for e in step.seeds if len(e.parents) == 2 and len(e.shape) == 2):
        a, b = error.parents
        if a.size == b.size < error.size:
            wrong = (
                f"Shapes {a.shape} and {b.shape} give {error.shape}: each output meets all targets."
            )
            yield Finding("gradient-broadcasts", [error.site], [b.name for b in step.blocks], wrong)
            return


def _updated_too_early(step: Step) -> Iterator[Finding]:
    stale = {u.new: u for u in step.updates if u.chain and u.new in step.feeding}
    for node in in_order(n for n in step.backward if n.kind in PRODUCTS) if stale else ():
        for parent in (p for p in node.parents if p in stale or p.is_move):
            owners = np.unique(parent.origin(step.start) >> ENTRY_BITS)
            if update := next((stale[n] for i in owners if (n := step.nodes[i]) in stale), None):
                spoiled = [b.name for b in step.blocks if _feeds(step, update.new, b.updates[0])]
                line = update.new.site.span.statement
                wrong = f"It reads {update.name}, which line {line} has already updated."
                yield Finding("updated-too-early", [node.site, update.new.site], spoiled, wrong)
                return


def _feeds(step: Step, node: Node, update: Update) -> bool:
    return node in step.replay.ancestors([step.changes[update]])


def _never_reset(step: Step) -> Iterator[Finding]:
    """A sum that goes on from the last step's, with nothing to make it decay."""
    used = step.replay.ancestors(step.changes.values()) if step.state else set()
    sums = [
        node
        for node in in_order(used & step.backward - step.applied)
        for total in map(unmoved, node.parents if node.kind in ("add", "sub") else ())
        if total in step.state and total.site.span is node.site.span
    ]
    products = (n for n in step.backward if n.kind == "mul" and step.backward.issuperset(n.parents))
    rates = {parent for node in products if len(node.parents) == 2 for parent in node.parents}
    sums = [node for node in sums if node not in rates]  # what multiplies a gradient is none
    if sums:
        spoiled = [
            b.name for b in step.blocks if any(_feeds(step, n, b.updates[0]) for n in sums[:20])
        ]
        wrong = f"{sums[0].name or 'This sum'} still holds the last update's gradient."
        sites = [sums[0].site, *(update.new.site for update in step.updates)]
        yield Finding("accumulator-not-reset", sites, spoiled, wrong)


def _discarded(step: Step) -> Iterator[Finding]:
    """The backward pass runs again and again, and only its last result is used."""
    first_used: dict[Site, Node] = {}
    for node in in_order(step.backward):
        first_used.setdefault(node.site, node)
    idle = [n for n in step.moving - step.feeding if n.site in first_used]
    idle = [n for n in idle if n.index < first_used[n.site].index]
    repeated = {site for site, count in Counter(n.site for n in idle).items() if count > 1}
    errors = [n for n in idle if n.site in repeated and first_used[n.site] in step.seeds]
    if errors and len(repeated) > 1:
        same = all(np.array_equal(n.value, first_used[n.site].value) for n in errors[:3])
        wrong = (
            f"The error is computed {len(errors) + 1:,} times for one update, which uses the last."
        )
        updates = [update.new.site for update in step.updates]
        sites = updates if same else [s for s in first_used if s in repeated][::-1] + updates
        mistake = "update-outside-loop" if same else "last-example-only"
        yield Finding(mistake, sites, [block.name for block in step.blocks], wrong)


def _without_error(step: Step) -> Iterator[Finding]:
    for weight in filter(_adds_to_itself, _otherwise_changed(step)):
        path = in_order(ancestors(weight.parents[1].parents, _until_a_product))[::-1]
        sites = [node.site for node in path if node.kind in PRODUCTS]
        wrong = f"The change to {weight.name} does not depend on the error."
        yield Finding("", [*sites[:1], weight.site], [weight.name], wrong)


def _otherwise_changed(step: Step) -> Iterator[Node]:
    """What the forward pass reads, and the last step set with the learning rate but no update."""
    rates = {rate for update in step.updates for _, term in update.terms for rate in _rates(term)}
    forward = {node for node in step.forward - step.weights if node.index >= step.start}
    # A state that the forward pass carries is no weight, nor is data that drifts at random.
    drifts = {
        n for n in forward for p in n.parents[1:] if any(q.kind == "random" for q in p.parents)
    }
    carried = forward & step.moving | drifts
    known = {node.site for node in carried} | {update.new.site for update in step.updates}
    read = {_source(p) for node in forward for p in node.parents if p not in step.moving}
    for node in in_order(n for n in read if n.site not in known):
        terms = node.parents if node.kind in ("add", "sub") else [node]
        is_trained = _adds_to_itself(node) or node in step.earlier
        if is_trained and any(rates & _rates(term) for term in terms):
            yield node


def _adds_to_itself(node: Node) -> bool:
    is_sum = node.kind in ("add", "sub") and len(node.parents) == 2
    return is_sum and node.parents[0].name == node.name != "" and node.parents[0].kind != "mul"


def _until_a_product(node: Node) -> list[Node]:
    return [] if node.kind in PRODUCTS else node.parents


def _rates(term: Node) -> set[float]:
    """The single numbers that a term is multiplied by."""
    products = ancestors([term], lambda node: node.parents * (node.kind in ("mul", "neg")))
    factors = (getattr(a, "value", a) for n in products if n.kind == "mul" for a in n.arguments)
    return {abs(factor) for factor in factors if isinstance(factor, float) and factor}


def _not_stored(step: Step, following: Step) -> Iterator[Finding]:
    again = {(update.old, update.new.site) for update in following.updates}
    lost = [
        u for u in step.updates if (u.old, u.new.site) in again and u.new not in following.forward
    ]
    if lost:
        names = list(dict.fromkeys(update.old.name or update.name for update in lost))
        wrong = "The next step starts from the same old values."
        yield Finding("update-not-stored", [update.new.site for update in lost], names, wrong)


def _shrunk(step: Step, following: Step) -> Iterator[Finding]:
    """α (W − g) in place of W − α g."""
    for weight in in_order(following.weights):
        if not step.applied.isdisjoint(weight.parents) and min(_rates(weight), default=1) <= 0.5:
            wrong = f"The factor multiplies all of {weight.name}, and not just its change."
            yield Finding("", [weight.site], [weight.name], wrong)


def fixed_parameters(step: Step) -> tuple[list[Finding], list[str]]:
    """What the forward pass uses as a weight or a bias, and the step does not update.

    A bias is a fault, and so is a matrix made or named like those that are trained. Beside any
    other matrix they may all be fixed on purpose; the reasons for doubt are returned apart.
    """
    made = {r.site.span for w in step.weights for r in _roots(w, step) if r.kind == "random"}
    stems = {_stem(name) for update in step.updates for name in (update.name, update.place) if name}
    operands = list(_fixed_operands(step))
    data = {
        _source(operand)
        for node, operand in operands
        if node.kind not in _ADDITIONS and not step.weights.isdisjoint(map(_source, node.parents))
    }
    faults: dict[str, Finding] = {}
    frozen = []
    for node, operand in operands:
        fixed = _source(operand)
        name, roots = fixed.name or operand.name or "a parameter", ancestors([fixed])
        is_drawn = any(root.kind == "random" for root in roots)
        if fixed in data:
            continue
        if node.kind in _ADDITIONS:
            is_for_each_unit = fixed.size in (node.shape or (1,))
            joins_a_sum = step.weights.isdisjoint(map(_source, node.parents))
            is_bias = _BIAS.search(name) or (is_drawn and is_for_each_unit and joins_a_sum)
            is_fault = is_bias and node in step.moving
        else:
            is_like = _stem(name) in stems or any(root.site.span in made for root in roots)
            is_fault = (is_drawn or "." in name) and is_like
            frozen += [name] * ((is_drawn or "." in name) and node.kind == "matmul" and not is_like)
        if is_fault:
            wrong = f"Line {node.site.span.line} uses {name}, and no update changes it."
            sites = [step.updates[-1].new.site, node.site, fixed.site]
            faults.setdefault(name, Finding("never-updated", sites, [name], wrong))
    doubts = [
        f"Line {node.site.span.line} sets {node.name or 'a weight'} by no plain gradient step."
        for node in _otherwise_changed(step)
    ]
    # With no update at all, a gradient may be there under a name that says nothing.
    is_sure = step.applied and (not frozen or len(step.blocks) > 1)
    frozen += [] if is_sure else faults
    doubts += [f"No update of {name} was found, which may be meant." for name in frozen]
    return list(faults.values()) if is_sure else [], doubts


def _fixed_operands(step: Step) -> Iterator[tuple[Node, Node]]:
    """The sums and products of the forward pass, each with an operand that no step has computed."""
    for node in in_order(n for n in step.forward - step.weights if n.index >= step.start):
        given = (p for p in node.parents if p not in step.moving and p.is_real)
        for operand in given if node.kind in (*_ADDITIONS, "matmul", "mul") else ():
            fixed = _source(operand)
            is_new = fixed.index >= step.start > 0
            if not is_new and not any(n.kind in PRODUCTS - {"mul"} for n in ancestors([fixed])):
                yield node, operand


def _source(node: Node) -> Node:
    """The node that holds these entries, or their negatives."""
    while len(node.parents) == 1 and (node.is_move or node.kind == "neg"):
        node = node.parents[0]
    return node


def _roots(weight: Node, step: Step) -> set[Node]:
    """How a weight was first made, before any update."""
    updating = {update.new.site for update in step.updates}
    while weight.site in updating and weight.parents:
        weight = unmoved(weight.parents[0])
    return ancestors(
        [weight], lambda node: node.parents[:2] * (node.index > weight.index - _INITIAL)
    )


def _stem(name: str) -> str:
    """W1 and W2, or w_in and w_out, are of a kind."""
    return re.split(r"[\d_\[]", name.removeprefix("self."))[0].lower() or name
