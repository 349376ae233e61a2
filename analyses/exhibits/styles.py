"""One colour and marker a generator, in every figure."""

from itertools import cycle

from tabfrontier.analyses.load.run_tables import RunTables

# Okabe and Ito's palette, then Tol's: both are made for colour-blind readers. Markers differ too.
STYLES = {
    "difficl": ("#D55E00", "D"),
    "cart": ("#0072B2", "o"),
    "copula": ("#009E73", "s"),
    "tvae": ("#E69F00", "^"),
    "ctgan": ("#CC79A7", "v"),
    "tabddpm": ("#332288", "P"),
    "tabsyn": ("#56B4E9", "X"),
    "tabdiff": ("#882255", "<"),
    "ctabgan-plus": ("#999933", ">"),
    "arf": ("#117733", "p"),
    "great": ("#AA4499", "h"),
}
SPARE_STYLES = [("#44AA99", "*"), ("#CC6677", "d"), ("#663333", "8"), ("#225555", "H")]
CONTROL_COLOUR, CONTROL_MARKERS = "#666666", {"copy": "o", "smote": "s", "marginals": "^", "relabel": "D"}
Styles = dict[str, tuple[str, str]]


def styles_of(*runs: RunTables) -> Styles:
    spare, is_control = cycle(SPARE_STYLES), {n: run.is_control(n) for run in runs for n in run.manifest.generators}
    return {
        name: (CONTROL_COLOUR, CONTROL_MARKERS.get(name, "v")) if is_control[name] else STYLES.get(name) or next(spare)
        for name in sorted(is_control)
    }
