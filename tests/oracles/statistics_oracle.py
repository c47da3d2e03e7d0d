"""Writes tests/fixtures/statistics.json: a made-up study, analysed with NumPy and SciPy.

It shares no code with the service, and follows docs/method.md.
"""

import itertools
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Array = NDArray[np.float64]
RULES = ["mean", "median", "trimmed", "zscore", "borda", "condorcet"]
METRICS = ["top1", "bottom1", "lift", "kendall_tau_b", "spearman_rho", "gamma"]


def pool(answers: Array, rule: str) -> Array:
    """Takes answers by variant, persona and draw, with NaN for a missing one."""
    means = np.ma.masked_invalid(answers).mean(axis=2).filled(np.nan)
    present = [row[~np.isnan(row)] for row in means]
    voters = means[:, ~np.isnan(means).any(axis=0)].round(9)
    wins = (voters[:, None] > voters[None]).sum(axis=2)
    spread = np.where(np.ptp(voters, axis=0) > 0, voters.std(axis=0), np.inf)
    scores = {
        "mean": [row.mean() for row in present],
        "median": [np.median(row) for row in present],
        "trimmed": [stats.trim_mean(row, 0.1) for row in present],
        "zscore": ((voters - voters.mean(axis=0)) / spread).mean(axis=1),
        "borda": stats.rankdata(voters, axis=0).sum(axis=1),
        "condorcet": ((np.sign(wins - wins.T) + 1) / 2).sum(axis=1) - 0.5,
    }
    return np.asarray(scores[rule], dtype=np.float64).round(9)


def metrics(scores: Array, ctr: Array) -> list[float]:
    top, bottom = ctr[scores == scores.max()], ctr[scores == scores.min()]
    hits = [float(np.mean(top == ctr.max())), float(np.mean(bottom == ctr.min()))]
    if np.ptp(ctr) == 0:
        return [*hits, np.nan, np.nan, np.nan, np.nan]
    tied = np.ptp(scores) == 0
    pairs = itertools.combinations(range(len(ctr)), 2)
    signs = np.array([np.sign((scores[a] - scores[b]) * (ctr[a] - ctr[b])) for a, b in pairs])
    return [
        *hits,
        (top.mean() - ctr.min()) / np.ptp(ctr),
        0.0 if tied else stats.kendalltau(scores, ctr).statistic,
        0.0 if tied else stats.spearmanr(scores, ctr).statistic,
        signs.sum() / np.abs(signs).sum() if signs.any() else np.nan,
    ]


def estimate(values: Array) -> dict[str, Any]:
    values = values[~np.isnan(values)]
    interval = stats.bootstrap((values,), np.mean, method="percentile", rng=1).confidence_interval
    return {"mean": values.mean(), "n": len(values), "ci95": [round(end, 4) for end in interval]}


def estimates(table: Array) -> dict[str, Any]:
    return {name: estimate(table[:, column]) for column, name in enumerate(METRICS)}


def p_value(clicks: Array, shown: Array) -> float:
    best_two = np.lexsort((shown, -clicks / shown))[:2]
    table = np.array([clicks[best_two], (shown - clicks)[best_two]])
    return float(stats.chi2_contingency(table, correction=False).pvalue / 2)


def correlation(strength: Array, values: Array) -> dict[str, Any]:
    known = ~np.isnan(values)
    points = (strength[known], values[known].round(9))

    def rho(x: Array, y: Array) -> float:
        return float(stats.spearmanr(x, y).statistic)

    resampled = stats.bootstrap(points, rho, paired=True, method="percentile", rng=1)
    return {"mean": rho(*points), "n": int(known.sum()), "ci95": resampled.confidence_interval}


def power(values: Array) -> dict[str, Any]:
    values = values[~np.isnan(values)]
    reach = (stats.norm.ppf(0.975) + stats.norm.ppf(0.8)) * values.std(ddof=1)
    return {
        "smallest_detectable": reach / np.sqrt(len(values)),
        "packages_needed": int(np.ceil((reach / 0.1) ** 2)),
    }


def made_up(rng: np.random.Generator, index: int) -> dict[str, Array]:
    size = int(rng.integers(2, 6))
    truth = rng.normal(size=size)
    shown = rng.integers(3000, 6000, size).astype(float)
    clicks = rng.binomial(shown.astype(int), 0.015 * np.exp(0.3 * truth)).astype(float)
    if index % 20 == 0:
        shown[:], clicks[:] = 4000, 60
    package = {"shown": shown, "clicks": clicks}
    for name, shape, noise in [("panel", (10, 3), 0.3), ("baseline", (1, 6), 0.08)]:
        blur = rng.normal(size=(size, shape[0], 1)) + rng.normal(size=(size, *shape))
        answers = np.clip(0.5 + 0.06 * truth[:, None, None] + noise * blur, 0, 0.9).round(1)
        package[name] = answers
    if index % 3 == 0:
        package["panel"][0, index % 10] = np.nan
        package["panel"][1, 4, 1] = np.nan
    if index % 25 == 1:
        package["baseline"][0, 0, :2] = np.nan
    return package


def spelled(answers: Array) -> list[str]:
    """Each variant's answers in tenths, a digit each, with a dash for a missing one."""
    tenths = np.rint(answers.reshape(len(answers), -1) * 10)
    return ["".join("-" if np.isnan(x) else str(int(x)) for x in row) for row in tenths]


def main() -> None:
    rng = np.random.default_rng(7)
    packages = [made_up(rng, index) for index in range(120)]
    ctrs = [p["clicks"] / p["shown"] for p in packages]

    def table(name: str, rule: str = "mean", draws: slice = slice(None)) -> Array:
        rows = [
            metrics(pool(p[name][:, :, draws], rule), ctr)
            if np.isnan(p[name]).mean(axis=(1, 2)).max() <= 0.2
            else [np.nan] * 6
            for p, ctr in zip(packages, ctrs, strict=True)
        ]
        return np.array(rows)

    panel, baseline = table("panel"), table("baseline")
    strength = -np.array([p_value(p["clicks"], p["shown"]) for p in packages])
    thirds = [np.nanmean(table("baseline", draws=slice(at, at + 2)), axis=0) for at in (0, 2, 4)]
    scores = [pool(p["panel"], "mean") for p in packages]
    gains = [c[s == s.max()].mean() / c.mean() - 1 for s, c in zip(scores, ctrs, strict=True)]
    expected = {
        "/rq1/predictors/1": estimates(baseline),
        "/rq1/gaps/0": estimates(panel - baseline),
        "/rq2/0/with_top1": correlation(strength, panel[:, 0]),
        "/rq2/1/with_spearman_rho": correlation(strength, baseline[:, 4]),
        "/rq3/seed_stability/1/sd": dict(zip(METRICS, np.std(thirds, axis=0, ddof=1), strict=True)),
        "/draws/1/points/1/kendall_tau_b": estimate(table("baseline", draws=slice(2))[:, 3]),
        "/power/0": power(panel[:, 3]),
        "/power/2": power((panel - baseline)[:, 3]),
        "/ctr_gain/0/relative": estimate(np.array(gains)),
    } | {f"/rq3/pooling/{at}": estimates(table("panel", rule)) for at, rule in enumerate(RULES)}
    study = [
        {name: p[name].astype(int).tolist() for name in ("shown", "clicks")}
        | {name: spelled(p[name]) for name in ("panel", "baseline")}
        for p in packages
    ]
    fixture = Path(__file__).parent.parent / "fixtures" / "statistics.json"
    fixture.write_text(json.dumps({"packages": study, "expected": expected}) + "\n")


if __name__ == "__main__":
    main()
