"""Identifiers are known by their values, whatever the column is called, and no part of one comes back out."""

import numpy as np
import pandas as pd
import pytest
from faker import Faker

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables.columns.inference import ReadOptions, load
from tabfrontier.bench.tables.columns.schema import Schema

ROWS = 400


def rng():
    return np.random.default_rng(0)


def faked(locale, kind, count):
    fake = Faker(locale)
    fake.seed_instance(0)
    return [getattr(fake.unique, kind)() for _ in range(count)]


def made_up(count, syllables=3, seed=0):
    parts = np.random.default_rng(seed).choice([c + v for c in "bdgklmnprstvz" for v in "aeiou"], (count, syllables))
    return ["".join(word).title() for word in parts]


def beside_noise(values, name="столбец"):
    """A table in which `values` repeat."""
    draw = rng()
    cells = np.array(values, object)[draw.permutation(ROWS) % len(values)]
    return pd.DataFrame({name: cells, "y": draw.normal(size=ROWS).round(3), "z": draw.choice(["a", "b"], ROWS)})


def everything_kept(loaded):
    written = loaded.schema.as_text(loaded.table, 0).to_csv()
    return " ".join([loaded.schema.model_dump_json(), written, *loaded.notes, str(loaded.table.labels)])


@pytest.mark.parametrize(
    ("locale", "kind", "count"),
    [
        *((locale, "name", 50) for locale in ("en_US", "de_DE", "ru_RU", "zh_CN", "ja_JP", "ko_KR", "ar_SA", "th_TH")),
        ("pl_PL", "name", 12),
        ("en_US", "email", 8),
        ("en_US", "credit_card_number", 12),
        ("de_DE", "iban", 12),
        ("pl_PL", "pesel", 50),
        ("nl_NL", "ssn", 50),
        ("fr_FR", "phone_number", 50),
        ("de_DE", "address", 50),
        ("en_US", "user_name", 50),
        ("en_US", "uuid4", 50),
    ],
)
def test_repeating_personal_values_are_replaced(locale, kind, count):
    values = faked(locale, kind, count)
    loaded = load(beside_noise(values))
    kept = everything_kept(loaded)
    assert not [value for value in values if value in kept]
    assert loaded.schema.as_text(loaded.table, 0)["столбец"].nunique() == pytest.approx(count, abs=2)


@pytest.mark.parametrize(
    "values",
    [
        pytest.param(faked("de_DE", "city", 60), id="towns"),
        pytest.param(faked("zh_CN", "city", 40), id="chinese-towns"),
        pytest.param(faked("en_US", "country", 60), id="countries"),
        pytest.param(made_up(60), id="unknown-words"),
        pytest.param([f"{a} {b}" for a in made_up(6) for b in made_up(7, seed=1)], id="products"),
        pytest.param([f"Artikel {number}" for number in range(40)], id="numbered-products"),
        pytest.param([f"{letter}{number}.9" for letter in "EIJKM" for number in range(10, 18)], id="diagnoses"),
        pytest.param(["Akute Infektion der oberen Atemwege", "Type 2 diabetes without complications"], id="long"),
        pytest.param([f"{low}-{low + 9999}" for low in range(10_000, 90_000, 10_000)], id="bands"),
    ],
)
def test_ordinary_labels_stay(values):
    frame = beside_noise(values)
    code = pd.factorize(frame["столбец"])[0]
    frame[["lat", "lon"]] = rng().uniform(0, 50, (len(values), 2)).round(3)[code]
    loaded = load(frame)
    assert set(loaded.table.labels[0]) == set(values)
    assert loaded.table.people is None


def test_a_number_that_depends_on_other_columns_is_no_identifier():
    staff = rng().integers(5, 300, ROWS)
    noise = np.random.default_rng(1).integers(0, 200_000_000, ROWS)
    frame = pd.DataFrame({"staff": staff, "a": 200_000_000 + 1_500_000 * staff + noise, "b": 100_000_000 + noise[::-1]})
    frame["mobile"] = 8000 + 15 * staff + noise % 999
    loaded = load(frame)
    assert loaded.schema.kinds == {"staff": "number", "a": "number", "b": "identifier", "mobile": "number"}
    assert [note for note in loaded.notes if "values of b may identify" in note and "--public" in note]
    public = load(frame, options=ReadOptions(public=["B"])).schema
    assert (public.kinds["b"], public.public) == ("number", ("b",))


@pytest.mark.parametrize("name", ["store", "branch_manager", "amount"])
def test_a_harmless_column_name_does_not_outweigh_the_values(name):
    for kind in ("name", "credit_card_number"):
        assert name in load(beside_noise(faked("en_US", kind, 50), name)).schema.identifiers


def test_a_card_number_with_thousands_marks_is_still_one():
    cards = [f"{int(card):,}" for card in faked("en_US", "credit_card_number", 200) if len(card) == 15]
    assert load(beside_noise(cards)).schema.identifiers


def test_check_digits_and_phones_outweigh_dependence():
    pesel = sorted(number for number in faked("pl_PL", "pesel", 80) if number[0] != "0")[:60]
    phones = [area * 10**7 + 2_345_678 + 1_013 * step for area in (212, 312, 415, 617) for step in range(15)]
    frame = pd.DataFrame({"a": pesel, "b": phones, "age": np.linspace(80, 20, 60).round(1)})
    assert list(load(frame).schema.identifiers) == ["a", "b"]


def test_free_text_leaves_no_name_behind():
    given, family = made_up(9, 2), made_up(9, 4, seed=1)
    frame = beside_noise(["No comment"], "comment")
    frame.loc[:59, "comment"] = [f"{given[i % 6]} {family[i % 6]} asked for a call" for i in range(60)]
    frame.loc[60:69, "comment"] = f"write to {family[6]}@example.com"
    frame["booking"] = [f"{given[7]} {family[7]} no. {i}" if i < 30 else "" for i in range(ROWS)]
    frame["file"] = [f"{family[8]}_{i:04}" for i in range(ROWS)]
    loaded = load(frame)
    assert loaded.table.labels[0] == ("No comment", "(rare)")
    kept = everything_kept(loaded)
    assert not [name for name in family if name in kept]
    assert (
        f"{given[0]} {family[0]} asked for a call" in load(frame, None, ReadOptions(public="comment")).table.labels[0]
    )


def test_an_error_does_not_quote_a_name():
    frame = beside_noise([str(number) for number in range(100)], "age")
    frame.loc[7, "age"] = "Anna Meyer"
    with pytest.raises(InputError, match="row 8, column 'age': the cell is not a number"):
        load(frame)


def test_keys_repeat_like_the_real_ones_and_stay_together():
    draw = rng()
    customer = np.repeat(np.arange(300), draw.geometric(0.25, 300))
    frame = pd.DataFrame(
        {
            "Kunde": np.array([f"{a} {b}" for a, b in zip(made_up(300), made_up(300, 4, 1), strict=True)])[customer],
            "Karte": np.array(faked("en_US", "credit_card_number", 300))[customer],
            "store_id": draw.integers(100, 112, len(customer)),
            "item_id": draw.integers(0, 400, len(customer)),
            "sex": draw.choice(["f", "m"], 300)[customer],
        }
    )
    source, schema, table = load(frame)
    made = schema.as_typed(table, 0, source.frame)
    assert set(made["store_id"]) == set(range(100, 112))
    for key in ("Kunde", "item_id"):
        assert not set(made[key]) & set(frame[key])
        sizes = [np.quantile(rows[key].value_counts(), [0.25, 0.5, 0.75, 0.95]) for rows in (made, frame)]
        np.testing.assert_allclose(*sizes, atol=1.1)
    assert len(made[["Kunde", "Karte"]].drop_duplicates()) == made["Kunde"].nunique() == made["Karte"].nunique()
    assert (made.groupby("Kunde")["sex"].nunique() > 1).sum() <= 1
    assert Schema.model_validate_json(schema.model_dump_json()) == schema


def test_blocks_share_no_identifier_and_have_one_type():
    frame = pd.DataFrame(
        {"id": np.arange(1, 61, dtype=np.int8), "patient_id": np.arange(60) // 3, "y": rng().random(60)}
    )
    source, schema, table = load(frame)
    blocks = [schema.with_types(schema.as_text(table, 0, start), table, source.frame, 180) for start in (0, 60, 120)]
    assert len({block["id"].dtype for block in blocks}) == 1
    made = pd.concat(blocks)
    assert made["id"].is_unique
    assert made["id"].min() > 60
    assert set(made["patient_id"].value_counts()) == {3}


@pytest.mark.parametrize("unit", [1, 1_000])
def test_unix_times_are_numbers_and_keys_of_their_length_are_not(unit):
    times = np.random.default_rng(0).integers(1.6e9 * unit, 1.7e9 * unit, 500)
    frame = pd.DataFrame({"a": times, "b": np.random.default_rng(1).permutation(times) * 4, "y": np.arange(500) % 2})
    assert list(load(frame).schema.identifiers) == ["b"]


def test_products_are_no_people_although_their_prices_look_like_ages():
    rng = np.random.default_rng(0)
    things, woods = (
        ["Tisch", "Stuhl", "Lampe", "Regal", "Sofa", "Bett"],
        ["Eiche", "Buche", "Kiefer", "Stahl", "Glas", "Rattan"],
    )
    products, sold = np.array([f"{thing} {wood}" for thing in things for wood in woods]), rng.integers(36, size=500)
    loaded = load(pd.DataFrame({"a": products[sold], "b": rng.integers(19, 95, 36)[sold], "c": rng.normal(size=500)}))
    assert (loaded.table.names, loaded.table.people) == (("a", "b", "c"), None)


def test_a_rank_is_a_number_and_a_shuffled_counter_is_not():
    rng = np.random.default_rng(0)
    size = rng.normal(size=100)
    rank = pd.Series(size + rng.normal(size=100)).rank().astype(int)
    frame = pd.DataFrame({"a": size, "b": rank, "c": rng.permutation(100), "d": range(100), "e": np.sort(size) * 3})
    assert list(load(frame).schema.identifiers) == ["c", "d"]
