"""Guaranteed thresholds hold, whatever the model, and say when rows are too few."""

import numpy as np
import pytest

from docsort.models.guarantee import THRESHOLDS, fewest_rows, guaranteed_threshold, rows_needed

TABLE = (0.9, 0.95, 0.98, 0.99)


@pytest.mark.parametrize(("target", "rows"), [(0.9, 29), (0.95, 59), (0.99, 299)])
def test_flawless_rows_need_just_what_one_binomial_test_does(target, rows):
    assert fewest_rows(target) == rows
    sure, right = np.full(rows, 0.9999), np.ones(rows, bool)
    assert guaranteed_threshold(sure, right, target) == 0.01
    assert guaranteed_threshold(sure[1:], right[1:], target) is None
    assert rows_needed(sure[1:], right[1:], target) >= rows


def test_no_rows_claim_nothing():
    assert guaranteed_threshold(np.empty(0), np.empty(0, bool), 0.95) is None
    assert rows_needed(np.empty(0), np.empty(0, bool), 0.95) == 59


def test_the_worst_case_spends_the_risk_and_no_more():
    """Every threshold falls just short, so any claim is false."""
    rng = np.random.default_rng(0)
    claims = [
        guaranteed_threshold(rng.random(600), rng.random(600) < 0.8999, 0.9) is not None
        for _ in range(6000)
    ]
    assert 0.03 < np.mean(claims) <= 0.05


def test_all_targets_hold_together():
    """Accuracy steps down through each target, and stays just short of it for a long stretch."""
    edges, accuracies = np.array([0, 0.3, 0.55, 0.75]), np.array(TABLE) - 1e-4
    right_above = np.append((1 - edges) * accuracies, 0)

    def accuracy_above(threshold):
        return np.interp(threshold, [*edges, 1], right_above) / (1 - threshold)

    rng, failures = np.random.default_rng(0), 0
    chances = -np.diff(right_above) / np.diff([*edges, 1])
    for _ in range(1500):
        confidence = rng.random(2000)
        right = rng.random(2000) < chances[np.searchsorted(edges, confidence) - 1]
        found = {t: guaranteed_threshold(confidence, right, t, TABLE) for t in TABLE}
        failures += any(at is not None and accuracy_above(at) < t for t, at in found.items())
    assert 0 < failures / 1500 <= 0.05


def test_an_error_among_the_surest_rows_costs_little():
    confidence, right = np.linspace(1, 0.5, 1000), np.arange(1000) < 800
    right[:2] = False
    threshold = guaranteed_threshold(confidence, right, 0.95)
    assert 800 < (confidence >= threshold).sum() < 840


def test_confidences_near_1_are_told_apart_by_thresholds_that_print_exactly():
    confidence = 1 - np.geomspace(1e-9, 1e-4, 1000)
    threshold = guaranteed_threshold(confidence, np.arange(1000) < 600, 0.98)
    assert 590 < (confidence >= threshold).sum() < 612
    assert max(len(str(value)) for value in THRESHOLDS.tolist()) == len("0.") + 12


def test_the_forecast_is_about_where_a_guarantee_begins():
    def rows(size):
        return np.full(size, 0.97), np.arange(size) % 33 != 32

    needed = rows_needed(*rows(200), 0.95)
    assert guaranteed_threshold(*rows(needed // 2), 0.95) is None
    assert guaranteed_threshold(*rows(needed * 5 // 4), 0.95) == 0.01
    assert rows_needed(*rows(1000), 0.99) is None


def test_copies_prove_no_more_than_one_row_but_are_each_an_error():
    sure, right = np.full(400, 0.99), np.ones(400, bool)
    assert guaranteed_threshold(sure, right, 0.95, ids=np.arange(400) // 4) == 0.01
    assert guaranteed_threshold(sure, right, 0.95, ids=np.arange(400) // 8) is None
    assert rows_needed(sure, right, 0.95, ids=np.arange(400) // 8) > 8 * 59
    ids = np.minimum(np.arange(400), 300)
    assert guaranteed_threshold(sure, ids < 300, 0.95, ids=ids) is None
