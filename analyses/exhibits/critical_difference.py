"""Demšar's diagram of mean ranks."""

from matplotlib.figure import Figure

from tabfrontier.analyses.exhibits.figures import as_svg, house_style
from tabfrontier.analyses.exhibits.styles import Styles
from tabfrontier.analyses.stats.ranks import Ranking


def critical_difference_diagram(rankings: dict[str, Ranking], styles: Styles) -> str:
    count = max(len(each.means) for each in rankings.values())
    with house_style():
        figure = Figure(figsize=(9, len(rankings) * (1.5 + 0.15 * count)), layout="constrained")
        for axes, (title, ranking) in zip(
            figure.subplots(len(rankings), squeeze=False)[:, 0], rankings.items(), strict=True
        ):
            means, groups, margin = ranking.means, ranking.groups, 0.04 * count
            top = 0.5 * len(groups) + 1.2
            for place, (name, mean) in enumerate(means.items()):
                is_left, (colour, marker) = place < count / 2, styles[str(name)]
                depth, edge = top + (place if is_left else count - 1 - place), 1 - margin if is_left else count + margin
                axes.plot([mean, mean, edge], [0, depth, depth], color=colour, linewidth=1.3)
                axes.plot(mean, 0, marker, color=colour, clip_on=False, zorder=4)
                axes.text(edge, depth, f"\xa0{name} ({mean:.1f})\xa0", ha="right" if is_left else "left", va="center")
            for row, (first, last) in enumerate(groups):
                axes.plot(means.iloc[[first, last]], [0.7 + 0.5 * row] * 2, color="#222222", linewidth=3)
            axes.set(
                xlim=(1 - margin, count + margin), ylim=(top + count / 2, 0), xticks=range(1, count + 1), yticks=[]
            )
            axes.set_title(f"{title}: critical difference {ranking.critical_difference:.1f}", fontsize=10)
            axes.xaxis.tick_top()
            axes.spines[["left", "bottom"]].set_visible(False)
            axes.spines["top"].set_visible(True)
        return as_svg(figure)
