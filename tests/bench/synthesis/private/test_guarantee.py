"""From file to output, rows are read through noisy counts and in no other way."""

import re
from collections import Counter
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, strategies
from invented import customers, read_text

import tabfrontier
from tabfrontier.adapters.generators.wrapped.opendp import Aim
from tabfrontier.bench.plugins.generator_spec import resolve
from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.synthesis.private.budget import Budget, Noisy
from tabfrontier.bench.synthesis.private.forms import Conventions, find_form
from tabfrontier.bench.synthesis.private.rows import read_rows
from tabfrontier.bench.synthesis.private.training import train_privately

ROWS = 3_000
PLANTED = b"987654321,1234.56789,Zebedee,YES,31/12/1899\n"
FAULTY = [
    b"n/a,EUR 5,,caf\xe9,soon\n",
    b'44,"1.00,basic,no,2021-01-01\n',
    b"1,2\n",
    b"a;b;c;d;e;f;g\n",
    b"1e999,,\0,,\n",
]
AIM = ("--generator", "aim", "--option", "rounds_per_column=1", "--epsilon")


def real_file(folder, extra=b"", seed=0):
    frame = customers(ROWS, seed)
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(np.random.default_rng(seed).integers(900, size=ROWS), "D")
    folder.mkdir(exist_ok=True)
    (folder / "real.csv").write_bytes(
        frame.assign(joined=days).to_csv(index=False, float_format="%.2f").encode() + extra
    )
    return folder / "real.csv"


@pytest.fixture
def synth(cli):
    """Leaves a model and rows beside `path`, and returns the lines that were printed."""

    def run(path, *options):
        places = ["--out", path.parent / "made.csv", "--save-model", path.parent / "model"]
        result = cli("synth", path, "--rows", 20_000, *places, *options)
        assert result.status == 0, result.err
        return (result.out + result.err).replace(str(path.parent), "").splitlines()

    return run


def traces_of_the_planted_row(folder, messages):
    made, model = read_text(folder / "made.csv"), folder / "model"
    arrays = [array for path in model.rglob("*.npz") for array in np.load(path).values()]
    words = "\n".join([*messages, made.to_csv(), (model / "model.json").read_text()])
    forms = {
        "age": r"-?\d{1,5}",
        "spend": r"-?\d{1,5}\.\d\d",
        "plan": "basic|plus|pro",
        "left": "yes|no",
        "joined": r"20\d\d-.*",
    }
    traces = [name for name, form in forms.items() if not made[name].str.fullmatch(form).all()]
    traces += re.findall(r"Zebedee|YES|987654321|56789|1899-|rare", words)
    return traces + ["model" for array in arrays if np.isin([987654321, 1234.56789], array).any()]


def test_a_planted_row_leaves_no_trace(synth, tmp_path):
    messages = synth(real_file(tmp_path, PLANTED + b"".join(FAULTY)), *AIM, 3)
    assert traces_of_the_planted_row(tmp_path, messages) == []
    assert re.fullmatch(r"real.csv: about [23],\d{3} rows, 5 columns", messages[0])
    assert messages[1:5] == [
        "  number:     age, spend",
        "  category:   plan, left",
        "  time:       joined",
        "Guarantee: differential privacy with epsilon 3 and delta 1e-07, for any one row.",
    ]
    made = pd.read_csv(tmp_path / "made.csv")
    assert made["age"].mean() == pytest.approx(53.5, abs=3)
    assert made["age"].corr(made["left"] == "yes") < -0.5
    again = tabfrontier.sample(tmp_path / "model", 500, given={"left": "yes"}, quiet=True)
    assert set(again["left"]) == {"yes"}
    assert again["age"].mean() < 45


def test_the_same_check_catches_a_generator_that_is_not_private(synth, tmp_path):
    assert traces_of_the_planted_row(tmp_path, synth(real_file(tmp_path, PLANTED), "--generator", "copy"))


def test_the_same_check_catches_labels_that_are_read_outside_the_budget(synth, tmp_path, monkeypatch):
    monkeypatch.setattr(Budget, "common", lambda _, counts, share: dict(Counter(counts).most_common()))
    assert {"Zebedee", "spend"} <= set(
        traces_of_the_planted_row(tmp_path, synth(real_file(tmp_path, PLANTED), *AIM, 3))
    )


class Replay:
    """Gives later runs the first run's noisy answers, and notes the true counts that each run asked about."""

    def __init__(self, synth, monkeypatch):
        self.synth, self.answers = synth, []
        self._wrap(monkeypatch, Budget, "histogram", lambda codes, *_: Counter(codes.tolist()))
        self._wrap(monkeypatch, Budget, "common", lambda counts, _: Counter(counts))
        self._wrap(monkeypatch, Aim, "_join", lambda by, *_: Counter(zip(*(c.codes for c in by.values()), strict=True)))
        seeded = np.random.default_rng
        monkeypatch.setattr(np.random, "default_rng", lambda seed=0: seeded(seed))

    def _wrap(self, monkeypatch, owner, name, true_counts):
        original = getattr(owner, name)

        def answer(instance, *arguments):
            self.asked.append(true_counts(*arguments))
            if len(self.asked) > len(self.answers):
                self.answers.append(original(instance, *arguments))
            return self.answers[len(self.asked) - 1]

        monkeypatch.setattr(owner, name, answer)

    def run(self, path):
        self.asked = []
        messages = self.synth(path, *AIM, 3, "--rows", 100)
        written = {file.name: file.read_bytes() for file in path.parent.rglob("*.*") if file != path}
        return (messages, written), self.asked


def test_noisy_counts_decide_everything_and_one_row_moves_each_by_one_at_most(synth, tmp_path, monkeypatch):
    replay = Replay(synth, monkeypatch)
    told, counts = replay.run(real_file(tmp_path / "first"))
    assert isinstance(replay.answers[0], Noisy)
    assert replay.run(real_file(tmp_path / "other people", PLANTED * 500, seed=1))[0] == told
    for index, row in enumerate([PLANTED, *FAULTY]):
        its_told, its_counts = replay.run(real_file(tmp_path / str(index), row))
        assert its_told == told
        assert max((a - b).total() + (b - a).total() for a, b in zip(counts, its_counts, strict=True)) == 1


def test_a_person_counts_once_however_many_rows_they_have(synth, tmp_path):
    frame = customers(1_000).assign(who=np.arange(1_000))[["who", "plan"]]
    crowd = pd.DataFrame({"who": [7, None] * 1_000, "plan": "Zebedee"})
    pd.concat([frame, crowd]).to_csv(tmp_path / "real.csv", index=False)
    messages = synth(tmp_path / "real.csv", *AIM, 10, "--person", "WHO")
    made = read_text(tmp_path / "made.csv")
    assert set(made["plan"]) == {"basic", "plus", "pro"}
    assert made["who"].str.startswith("synthetic-").all()
    assert "for any one person (who), with all their rows." in "\n".join(messages)


def test_a_schema_gives_a_tiny_table_its_form(synth, tmp_path):
    (tmp_path / "public.toml").write_text(
        """[columns]
        age = { min = 18, max = 90 }
        spend = { min = 0, max = 500, decimals = 1 }
        plan = { labels = ["basic", "plus", "unsold"] }
        left = { type = "identifier" }
        joined = { min = 2020-01-01, max = 2024-12-31 }"""
    )
    read_text(real_file(tmp_path))[:20].to_csv(tmp_path / "real.csv", index=False)
    messages = "\n".join(synth(tmp_path / "real.csv", *AIM, 0.5, "--schema", tmp_path / "public.toml"))
    made = read_text(tmp_path / "made.csv").query("age != '' and spend != '' and joined != ''")
    assert made["age"].astype(int).between(18, 90).all()
    assert made["spend"].str.fullmatch(r"\d{1,3}\.\d").all()
    assert set(made["plan"]) <= {"basic", "plus", "unsold", "(rare)", ""}
    assert made["joined"].between("2020-01-01", "2024-12-31").all()
    assert "output rough" in messages
    assert "the header, the options and public.toml." in messages


def test_common_spellings_gaps_and_rare_labels_come_back(synth, tmp_path):
    rng, row = np.random.default_rng(0), np.arange(ROWS)
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(900, size=ROWS), "D")
    columns = {
        "price": np.where(row % 4, [f"{value:.2f} €".replace(".", ",") for value in rng.uniform(5, 50, ROWS)], "n/a"),
        "day": days.strftime("%m/%d/%Y"),
        "zip": np.where(row % 5, np.where(row % 2, "01067", "80331"), [f"0{number:04}" for number in row + 2_000]),
        "email": [f"person{number}@example.org" for number in row],
    }
    pd.DataFrame(columns).to_csv(tmp_path / "real.csv", sep=";", index=False)
    messages = synth(tmp_path / "real.csv", *AIM, 10)
    made = pd.read_csv(tmp_path / "made.csv", sep=";", dtype=str, keep_default_na=False)
    assert made["price"].str.fullmatch(r"(\d+,\d\d €)?").all()
    assert (made["price"] == "").mean() == pytest.approx(0.25, abs=0.05)
    assert pd.to_datetime(made["day"], format="%m/%d/%Y").between(days.min(), days.max()).mean() > 0.9
    shares = made["zip"].value_counts(normalize=True).to_dict()
    assert shares == pytest.approx({"01067": 0.4, "80331": 0.4, "(rare)": 0.2}, abs=0.05)
    assert set(made["email"]) == {""}
    assert '"email" = {}' in messages


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx", None])
def test_every_format_gives_the_same_cells(tmp_path, suffix):
    frame = pd.DataFrame({"n": [3, None], "day": pd.to_datetime(["2020-01-02", None]), "note": [None, 'two\n"lines"']})
    path = tmp_path / f"real{suffix}"
    writers = {".csv": frame.astype({"n": "Int64"}).to_csv, ".parquet": frame.to_parquet, ".xlsx": frame.to_excel}
    if suffix:
        writers[suffix](path, index=False)
    assert read_rows(path if suffix else frame).cells.tolist() == [["3", "2020-01-02", ""], ["", "", 'two\n"lines"']]


def test_a_faulty_cell_in_a_workbook_raises_no_warning(tmp_path, recwarn):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "day", 987654321
    book.active["A2"].number_format = "yyyy-mm-dd"
    book.save(tmp_path / "real.xlsx")
    assert len(read_rows(tmp_path / "real.xlsx").cells) == 1
    assert not recwarn


@given(strategies.lists(strategies.text("0123456789-+.,:/eE%$ TZ\u0663", min_size=1), max_size=30))
def test_each_cell_has_one_form_whatever_it_holds(cells):
    asked = Counter()
    budget = SimpleNamespace(common=lambda counts, _: asked.update(counts) or {})
    find_form(Counter(cells), None, Conventions(".", "day-first"), budget, 0.1)
    assert asked.total() == sum(cell not in (".", "..", "-", "--") for cell in cells)


def test_a_stray_quote_costs_only_its_own_line(tmp_path):
    (tmp_path / "real.csv").write_text('a,b\n1,"open\n2,x\n3,"y, z"\n')
    assert read_rows(tmp_path / "real.csv").cells.tolist() == [["2", "x"], ["3", "y, z"]]


@pytest.mark.parametrize(
    ("text", "schema", "message"),
    [
        ("age,plan\n41,Zebedee\n", None, r'too few rows(.|\n)*"age" = \{\}\n"plan" = \{\}'),
        ("41,Zebedee\n42,basic\n", None, "looks like data"),
        ("basic,no\n" * 900, None, "looks like data"),
        ("Zebedee's customers\n" + "41,basic\n" * 900, None, "lines do not fit the header"),
        ("", None, "must hold the column names"),
        ("age\n41\n", "[columns]\nheight = {}", "no column 'height'"),
        ("age\n41\n", "[columns]\nage = { min = 1 }", "both min and max"),
        ("age\n41\n", "[columns]\nage = { min = 2, max = 1 }", "min is above max"),
        ("age\n41\n", "[columns]\nage = { min = 1, max = 2, labels = ['a'] }", "mixes the types"),
        ("age\n41\n", "[columns]\nage = { min = '1', max = '2' }", "not a date"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_gets_a_message_that_quotes_no_cell(tmp_path, text, schema, message):
    (tmp_path / "real.csv").write_text(text)
    (tmp_path / "public.toml").write_text(schema or "")
    with pytest.raises(InputError, match=message) as caught:
        train_privately(tmp_path / "real.csv", resolve("mst"), 1, schema=tmp_path / "public.toml")
    assert "Zebedee" not in str(caught.value)


def test_no_other_generator_states_a_guarantee():
    with pytest.raises(InputError, match="no guarantee"):
        train_privately(customers(), resolve("copula"), 1)
