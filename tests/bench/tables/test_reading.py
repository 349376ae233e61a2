"""Files as users save them give the clean file's table, or a message that names the cause."""

import time

import numpy as np
import openpyxl
import pandas as pd
import pytest
from invented import customers

from tabfrontier.bench.support.errors import InputError
from tabfrontier.bench.tables import limits
from tabfrontier.bench.tables.columns.inference import ReadOptions, load

FRAME = customers(40)
CLEAN = FRAME.to_csv(index=False)
HEADER, *LINES = CLEAN.splitlines()
EXPECTED = load(FRAME, "left").table.digest()


def load_text(tmp_path, text, target=None, name="table.csv", **options):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return load(tmp_path / name, target, ReadOptions(**options))


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(CLEAN, id="clean"),
        pytest.param("\ufeff" + CLEAN.replace("\n", "\r\n"), id="windows"),
        pytest.param(CLEAN.replace("\n", "\r"), id="old-mac"),
        pytest.param(CLEAN.replace(",", "\t"), id="tabs"),
        pytest.param(CLEAN.replace(",", "|"), id="pipes"),
        pytest.param(CLEAN.replace(",", ";").replace(".", ","), id="decimal-comma"),
        pytest.param(CLEAN.replace(",", ", "), id="spaces"),
        pytest.param(FRAME.to_csv(index=False, quoting=1), id="quoted"),
        pytest.param("sep=;\n" + CLEAN.replace(",", ";"), id="separator-hint"),
        pytest.param("Customers in May,,,\n,,,\n" + CLEAN, id="title"),
        pytest.param("\n" + CLEAN.replace("\n", "\n\n") + ",,,\n", id="empty-rows"),
        pytest.param(CLEAN.replace("\n", ",,\n"), id="empty-columns"),
        pytest.param(CLEAN + "\nExported on Monday\n", id="footer"),
        pytest.param(CLEAN + "Total,2000.5,,\n", id="total"),
        pytest.param("\n".join([HEADER, *LINES[:9], HEADER, *LINES[9:]]), id="joined-files"),
        pytest.param("\n".join([HEADER, "[years],(EUR),-,", *LINES]), id="units"),
        pytest.param("\n".join([HEADER, "[years],$,-,", *LINES]), id="dollar-unit"),
        pytest.param("\n".join([HEADER, "years,US$,,", *LINES]), id="bare-units"),
        pytest.param("\n".join([HEADER, "(years),($1000),,", *LINES]), id="scaled-units"),
        pytest.param(CLEAN.replace("basic", "basic\0", 1), id="padding"),
        pytest.param(CLEAN.replace("basic", "\uff42asic", 1), id="full-width"),
        pytest.param(FRAME.to_csv(), id="row-numbers"),
        pytest.param(CLEAN.replace("basic", "Basic", 2).replace("yes", "YES", 1), id="letter-case"),
    ],
)
def test_text_variants_give_the_same_table(tmp_path, text):
    assert load_text(tmp_path, text, "LEFT").table.digest() == EXPECTED


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "XLSX"])
def test_other_formats_give_the_same_table(tmp_path, suffix):
    path = tmp_path / f"table.{suffix}"
    with path.open("wb") as file:
        FRAME.to_parquet(file) if suffix == "parquet" else FRAME.to_excel(file, index=False, startrow=2, startcol=1)
    assert load(path, "left").table.digest() == EXPECTED


def test_a_workbook_with_two_sheets_needs_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        FRAME.head(5).to_excel(book, sheet_name="old", index=False)
        FRAME.to_excel(book, sheet_name="new", index=False)
    with pytest.raises(InputError, match=r"old, new.*--sheet"):
        load(tmp_path / "book.xlsx")
    assert load(tmp_path / "book.xlsx", "left", ReadOptions(sheet="new")).table.digest() == EXPECTED


def test_an_empty_workbook_is_refused(tmp_path):
    openpyxl.Workbook().save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="empty"):
        load(tmp_path / "book.xlsx")


@pytest.mark.parametrize("encoding", ["UTF-8", "utf8"])
def test_a_byte_order_mark_is_no_part_of_a_name_however_utf_8_is_spelled(tmp_path, encoding):
    assert load_text(tmp_path, "\ufeff" + CLEAN, "left", encoding=encoding).table.digest() == EXPECTED


def test_another_encoding_must_be_named(tmp_path):
    text = CLEAN.replace("basic", "básico").encode("cp1252")
    with pytest.raises(InputError, match="--encoding"):
        load_text(tmp_path, text)
    assert "básico" in load_text(tmp_path, text, encoding="cp1252").table.labels[2]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", HEADER, "no rows"),
        ("t.csv", "\n".join(LINES), "looks like data"),
        ("t.csv", CLEAN.replace("spend", "age"), "more than one column is named 'age'"),
        ("t.csv", "\n".join([HEADER, *LINES[:3], "1,2,a,b,c", *LINES[3:]]), "line 5: 5 cells"),
        ("t.csv", "\n".join([HEADER, *LINES[:3], "1,2", *LINES[3:]]), "line 5: 2 cells"),
        ("t.csv", "\n".join([HEADER, *LINES[:3], '1,2,"pro,no', *LINES[3:]]), "line 5: a quote"),
        ("t.csv", "\n".join([HEADER, *LINES, "3O,2.5,pro,no"]), "line 42, column 'age': '3O' is not a number"),
        ("t.csv", "a;b\n1,234;x\n2,345;y\n5,100;x\n", "--decimal"),
        ("t.csv", "a,b\n01/02/2024,x\n03/04/2024,y\n", "--date-order"),
        ("t.parquet", CLEAN, "not a readable Parquet"),
        ("t.xlsx", CLEAN, "not a readable xlsx"),
        ("t.json", "{}", "Save it as .csv"),
    ],
)
def test_bad_and_ambiguous_files_name_the_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        load_text(tmp_path, text, name=name)


def test_options_and_other_columns_settle_what_is_ambiguous(tmp_path):
    numbers, dates = "a;b\n1,234;x\n2,345;y\n5,100;x\n", "a,b\n01/02/1970,x\n03/01/1970,y\n"
    assert load_text(tmp_path, numbers, decimal=",").table.values[0, 0] == 1.234
    assert load_text(tmp_path, numbers, decimal=".").table.values[0, 0] == 1234
    assert load_text(tmp_path, numbers.replace("x", "0,5").replace("y", "1,25")).table.values[0, 0] == 1.234
    assert load_text(tmp_path, dates, date_order="day-first").table.values[0, 0] == 31 * 86_400
    assert load_text(tmp_path, dates.replace("x", "01/13/2020").replace("y", "")).table.values[0, 0] == 86_400


def test_a_missing_target_lists_the_columns():
    with pytest.raises(InputError, match=r"no column 'churn'\. Its columns are: age, spend, plan, left"):
        load(FRAME, "churn")


def test_tables_past_a_limit_are_refused_at_once(tmp_path):
    started = time.process_time()
    with pytest.raises(InputError, match="1,001 columns; the limit is 1,000"):
        load_text(tmp_path, ",".join(f"c{i}" for i in range(1001)) + "\n" + ("1," * 1000 + "1\n") * 2000)
    pd.DataFrame({"a": np.zeros(limits.MAX_ROWS + 1, np.int8)}).to_parquet(tmp_path / "long.parquet")
    with pytest.raises(InputError, match="1,000,000 rows"):
        load(tmp_path / "long.parquet")
    words = pd.DataFrame({"a": [f"w{i % 10_001}" for i in range(30_003)], "b": [f"w{i % 101}" for i in range(30_003)]})
    with pytest.raises(InputError, match="10,001 categories"):
        load(words, options=ReadOptions(public=["a"]))
    with pytest.raises(InputError, match="101 categories; the limit for a target is 100"):
        load(words[["b"]], "b")
    assert time.process_time() - started < 10
