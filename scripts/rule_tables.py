"""The docs' tables on rules."""

from published import RESULTS, read_json

from tabfrontier.analyses.exhibits.text_tables import TextTable

RECORD = RESULTS / "benchmarks" / "rules_on_corpora.json"
SHARES = {
    "Held-out rows that break one": "mean_broken_share",
    "The same, in tables with rules": "mean_broken_share_with_rules",
    "Rows of copula there": "copula_broken_share",
    "Rows of copula+rules": "recoded_copula_broken_share",
}


def rules_on_corpora() -> TextTable:
    rows = [
        [name, f"{its['tables']:,}", f"{its['tables_with_rules']:,}", *(f"{its[key]:.2%}" for key in SHARES.values())]
        for name, its in read_json(RECORD)["corpora"].items()
    ]
    return TextTable(["Corpus", "Tables", "With rules", *SHARES], rows)


def rules_speed() -> TextTable:
    rows = [[f"{its['rows']:,}", f"{its['columns']:,}", f"{its['seconds']:.1f}"] for its in read_json(RECORD)["speed"]]
    return TextTable(["Rows", "Columns", "Seconds"], rows)


TABLES = (rules_on_corpora, rules_speed)
