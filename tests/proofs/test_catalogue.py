from pathlib import Path

import pytest

from manual_bp.proofs import CodeTheorem, Outcome, document
from manual_bp.variants import UNITS
from tests.proofs.proved import results


def test_every_theorem_holds():
    assert {result.theorem.name: result.flaw for result in results() if not result.ok} == {}


def test_names_are_distinct():
    assert len({result.theorem.name for result in results()}) == len(results())


def test_the_docs_page_is_what_the_proofs_print():
    page = Path(__file__).parents[2] / "docs" / "derivation.md"
    cure = "run: manual-bp prove --markdown > docs/derivation.md"
    assert page.read_text(encoding="utf-8") == document.markdown(results(), Outcome("proved")), cure


@pytest.mark.parametrize("sizes", [(400, 25, 10), (1,) * 40, (10**30, 1), (1,) * 20_000])
def test_a_network_too_large_is_refused_with_the_limit(sizes):
    with pytest.raises(ValueError, match="limit of 200,000 terms"):
        CodeTheorem(sizes)


@pytest.mark.parametrize("sizes", [(10, 8, 3), (3, 3, 3, 3, 3)])
def test_the_networks_that_the_refusal_suggests_are_accepted(sizes):
    assert CodeTheorem(sizes).sizes == sizes


@pytest.mark.parametrize("variant", [v for v in UNITS if "relu" not in v])
def test_a_single_unit_and_a_single_example(variant):
    assert CodeTheorem((1, 1, 1), variant, m=1).flaw() is None
