"""Paper A's analysis of variance, with the corpus as a block, and its Tukey tests."""

from itertools import combinations
from typing import Any

import pandas as pd
from scipy.stats import studentized_range
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from docsort.papers.runner import Result

_FACTORS = ("architecture", "vectors")


def analyse(results: list[Result]) -> dict[str, Any] | None:
    """On the first seed of each network. None unless there are two corpora to compare across."""
    frame = pd.DataFrame([r for r in results if r["vectors"] and r["seed"] == 0])
    if frame.empty or frame[["corpus", *_FACTORS]].nunique().min() < 2:
        return None
    fit = ols("score ~ corpus + architecture * vectors", frame).fit()
    effects = anova_lm(fit, typ=2).drop(["corpus", "Residual"])
    pairs = []
    for factor in _FACTORS:
        # pairwise_tukeyhsd knows no blocks: the corpora's differences would drown every effect.
        means = frame.groupby(factor)["score"].mean()
        error = (fit.mse_resid * len(means) / len(frame)) ** 0.5
        for first, second in combinations(means.index, 2):
            difference = float(means[first] - means[second])
            p = float(studentized_range.sf(abs(difference) / error, len(means), fit.df_resid))
            pairs.append({"first": first, "second": second, "difference": difference, "p": p})
    return {
        "anova": [
            {
                "effect": name,
                "df": [int(row["df"]), int(fit.df_resid)],
                "F": row["F"],
                "p": row["PR(>F)"],
            }
            for name, row in effects.iterrows()
        ],
        "tukey": pairs,
    }
