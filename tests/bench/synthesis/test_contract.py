"""Our adapters and the docs' example keep the contract, and each rule catches a generator that breaks it."""

import pytest
from invented import every_generator, small_settings
from places import ROOT

from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.synthesis.contract import check_contract

EXAMPLE = ROOT / "examples" / "mixture.py"


def broken_rules(spec):
    return {rule: problem for rule, problem in check_contract(spec).items() if problem}


@pytest.mark.parametrize("name", every_generator())
def test_our_adapters_keep_the_contract(name):
    assert broken_rules(resolve(name, small_settings(name).get("options"))) == {}


def test_the_docs_example_is_the_tested_file_and_keeps_the_contract(cli):
    assert EXAMPLE.read_text() in (ROOT / "docs" / "generators.md").read_text()
    result = cli("check", f"{EXAMPLE}:Mixture", "--option", "ridge=0.01")
    assert (result.status, result.out.count("ok  "), result.out.count("FAILED")) == (0, 7, 0)


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("default_rng(seed)", "default_rng()", "same seed gives same rows"),
        ("default_rng(seed)", "default_rng(0)", "another seed gives other rows"),
        ("values.round().clip(0, levels - 1)", "values", "gives valid rows at every step"),
        ("components in steps", "components in steps[-1:]", "gives valid rows at every step"),
        ("GaussianMixture(components", "GaussianMixture(2", "checkpoints differ and do not disturb each other"),
        ("reg_covar=self.ridge", "reg_covar=len(steps)", "checkpoints differ and do not disturb each other"),
        ("np.array(data.levels)))", "np.array(data.levels, object)))", "saved checkpoint gives same rows"),
        ("centre, spread =", "data.target + 1; centre, spread =", "takes only numbers only categories and no target"),
    ],
)
def test_each_rule_catches_its_fault(tmp_path, old, new, rule):
    assert old in EXAMPLE.read_text()
    (tmp_path / "faulty.py").write_text(EXAMPLE.read_text().replace(old, new))
    assert rule in broken_rules(resolve(f"{tmp_path}/faulty.py:Mixture"))


def test_a_state_that_holds_rows_must_say_so(tmp_path, cli):
    (tmp_path / "quiet.py").write_text(
        "from tabfrontier.adapters.generators.controls import Copy\nclass Quiet(Copy):\n  holds_rows = False"
    )
    result = cli("check", f"{tmp_path}/quiet.py:Quiet")
    assert result.status == 1
    assert "FAILED  says whether it holds rows" in result.out
