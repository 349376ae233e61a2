import pytest
from invented import customers
from places import ROOT

import tabfrontier
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.support.errors import InputError

EXAMPLE = ROOT / "examples" / "mixture.py"


@pytest.fixture
def strangers_package(tmp_path, monkeypatch):
    (tmp_path / "strangers_mixture.py").write_text(EXAMPLE.read_text())
    info = tmp_path / "stranger-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: stranger\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[tabfrontier.generators]\nmixture = strangers_mixture:Mixture\nbroken = no_such_module:Class\n"
        "[tabfrontier.priors]\nbroken = no_such_module:draw\n"
    )
    monkeypatch.syspath_prepend(tmp_path)


def test_an_entry_point_and_a_file_give_the_same_rows(strangers_package):
    by_name, by_file = (tabfrontier.synth(customers(), name, quiet=True) for name in ("mixture", f"{EXAMPLE}:Mixture"))
    assert by_name.equals(by_file)
    assert "stranger" in resolve("mixture").packages


def test_list_shows_strangers_and_survives_a_broken_one(strangers_package, cli):
    result = cli("list")
    assert result.status == 0
    assert "Prior broken cannot be loaded" in result.out
    for text in ("A Gaussian mixture over", "broken cannot be loaded", "health-insurance", "quick", "causal", "paper"):
        assert text in result.out


def test_editing_a_file_changes_its_configuration(tmp_path):
    (tmp_path / "mixture.py").write_text(EXAMPLE.read_text())
    moved = resolve(f"{tmp_path}/mixture.py:Mixture").configuration()
    (tmp_path / "mixture.py").write_text(EXAMPLE.read_text().replace("rng.normal", "rng.laplace"))
    assert resolve(f"{EXAMPLE}:Mixture").configuration() == moved
    assert resolve(f"{tmp_path}/mixture.py:Mixture").configuration() != moved


def test_a_missing_extra_gives_the_install_command(monkeypatch, cli, customers_csv, tmp_path):
    monkeypatch.setattr("tabfrontier.bench.support.packages.find_spec", lambda name: None)
    result = cli("synth", customers_csv, "--generator", "tvae", "--out", tmp_path / "made.csv")
    assert result.status == 2
    assert 'pip install "ctgan>=0.12.1,<0.13"' in result.err


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("nope", {}, "Unknown generator 'nope'. Choose from .*arf, .*cart"),
        ("nope.py:Class", {}, "does not exist"),
        (str(EXAMPLE), {}, "Name the class too"),
        (f"{EXAMPLE}:Nope", {}, "cannot be loaded"),
        (f"{EXAMPLE}:GaussianMixture", {}, "not a subclass"),
        ("tvae", {"speed": 3}, "cannot be set up.*speed"),
    ],
)
def test_mistakes_are_explained(name, options, message):
    with pytest.raises(InputError, match=message):
        resolve(name, options)
