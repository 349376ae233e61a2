"""Each `structure` feature's name and meaning, by family."""

FAMILIES = {
    "dependence": {
        "dependence_mean": "How strongly two columns depend on each other (distance correlation)",
        "dependence_spread": "How much dependence varies between a table's pairs of columns",
        "dependence_most": "The strongest dependence between two columns",
        "dependent_pairs": "The share of pairs of columns that depend on each other",
        "monotone_mean": "How strongly two ordered columns rise or fall together",
        "monotone_most": "The strongest monotone dependence between two columns",
    },
    "the graph of dependence": {
        "partner_median": "How strongly a typical column depends on its closest partner",
        "partner_least": "How strongly the loosest column depends on its closest partner",
        "partner_spread": "How much columns differ in their dependence on their closest partners",
        "lone_columns": "The share of columns that depend on no other",
        "twin_columns": "The share of columns that have a near twin",
        "hubs": "How much more some columns are tied to the rest than others are",
        "first_factor": "How much dependence one common factor holds",
        "second_factor": "How much dependence a second factor holds",
        "opposed_triangles": "The share of triples of correlated columns whose signs no one factor could give",
    },
    "conditional independence": {
        "mediation": "How much of a pair's dependence a third column accounts for",
        "screened_pairs": "The share of dependent pairs that a third column all but separates",
        "revealed_mean": "How much a pair's correlation grows when a third column is held fixed",
        "revealed_most": "The most that a pair's correlation grows when a third column is held fixed",
        "plane_mean": "How well a plane through the other columns predicts a column",
        "plane_beyond_line": "How much better all other columns predict a column than the best one does",
        "combined_columns": "The share of columns that are nearly a combination of several others",
    },
    "non-linearity": {
        "curve_mean": "How far one column's effect on another departs from a line, on normal scores",
        "curve_most": "The furthest that one column's effect on another departs from a line",
        "curve_share": "The share of dependence that is curved",
        "curve_one_way": "How much better one column of a pair predicts the other than the reverse",
        "turning_pairs": "The share of pairs of columns that depend more by a curve than by a line",
    },
    "interactions": {
        "interaction_mean": "How much a pair's correlation changes with a third column",
        "interaction_most": "The most that a pair's correlation changes with a third column",
    },
    "heteroscedasticity": {
        "spread_mean": "How much one column's spread changes with another column",
        "spread_most": "The most that one column's spread changes with another column",
    },
    "lookups": {
        "shared_ties": "How often rows that are equal in one column are equal in another",
        "lookup_strength": "How nearly a column can be looked up from another",
        "looked_up_columns": "The share of columns that can be looked up from another",
        "one_to_one_columns": "The share of columns that are another column under other names",
        "crossed_columns": "The share of columns that repeat, yet form a key with another, as in a panel",
    },
    "clumping": {
        "clumping_mean": "How clumped rows are in two columns, against a Gaussian copula",
        "clumping_most": "How clumped rows are in the most clumped two columns",
        "neighbour_mean": "How well the nearest row predicts a column",
        "neighbour_most": "How well the nearest row predicts the easiest column",
        "neighbour_beyond_plane": "How much better the nearest row predicts a column than a plane does",
    },
    "categorical association": {
        "labels_with_labels": "How strongly two columns of labels depend on each other",
        "labels_with_numbers": "How strongly a column of labels and an ordered one depend on each other",
        "group_effect": "How much an ordered column differs between the groups of a column of labels",
        "neighbour_on_labels": "How well the nearest row predicts a column of labels",
    },
    "gaps": {
        "gaps_together": "How much columns have their gaps in the same rows",
        "gaps_foretold": "How well another column's values foretell a column's gaps",
    },
    "duplicates": {
        "repeated_rows": "The share of rows that repeat another, beyond chance",
        "repeated_cells": "The share of its cells that a row shares with its closest match, beyond chance",
    },
}
STRUCTURE = tuple(name for family in FAMILIES.values() for name in family)
