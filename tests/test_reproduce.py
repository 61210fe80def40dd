import json
from itertools import product

import polars as pl
import pytest

from docsort.data.corpora.downloads import DOWNLOADS
from docsort.papers import plan, runner
from docsort.papers.analysis import analyse
from docsort.papers.write_up import write_up


def published(table):
    """A table's published figures, as if they were runs."""
    return [
        {
            "table": table.key,
            "corpus": corpus,
            "architecture": row.architecture,
            "vectors": row.vectors,
            "seed": 0,
            "score": row.published[i],
            "train_rows": 120_000,
        }
        for row, (i, corpus) in product(table.rows, enumerate(table.corpora))
    ]


@pytest.mark.parametrize(
    ("table", "effect", "df", "ratio"),
    [
        (plan.BALANCED, "architecture", [3, 22], 5.51),
        (plan.BALANCED, "vectors", [2, 22], 12.68),
        (plan.IMBALANCED, "vectors", [2, 10], 5.41),
    ],
)
def test_the_published_scores_give_the_published_anova(table, effect, df, ratio):
    found = next(row for row in analyse(published(table))["anova"] if row["effect"] == effect)
    assert (found["df"], found["F"]) == (df, pytest.approx(ratio, rel=0.02))


def test_the_published_scores_give_the_published_tukey_verdicts():
    pairs = analyse(published(plan.BALANCED))["tukey"]
    for pair in pairs:
        assert (pair["p"] < 0.05) == bool(
            {"random", "kim-cnn 3,4,5"} & {pair["first"], pair["second"]}
        )
    assert len(pairs) == 6 + 3


def test_a_write_up_marks_subsets_and_names_the_vectors(tmp_path):
    page = write_up(published(plan.BALANCED), "/some/where/mine.vec", tmp_path)
    assert "| imdb | agnews | dbpedia (subset: 120,000 rows) |" in page
    assert "| kim-cnn 3,4,5 | mine.vec | 89.65 (89.65) |" in page
    assert (tmp_path / "figure-4.png").stat().st_size > 1000


def test_only_headline_models_get_more_seeds():
    runs = plan.plan(DOWNLOADS, 2, "word2vec")
    assert sum(run.settings.seed == 0 for run in runs) == 13 * 3 + 6 * 3 + 2 * 2
    assert {run.row.architecture for run in runs if run.settings.seed} == {
        "lsa-cnn 1,2,3,4",
        "tscnn",
    }
    assert not any(run.row.vectors == "pretrained" for run in plan.plan(["imdb"], 1, None))


def test_it_goes_on_after_an_interruption(run, tickets, tmp_path, monkeypatch):
    (tmp_path / "corpora" / "bbc").mkdir(parents=True)
    rows = pl.DataFrame({"text": tickets[0], "label": tickets[1]})
    rows[:100].write_parquet("corpora/bbc/all.parquet")
    command = "reproduce", "--corpora-dir", "corpora", "--only", "bbc", "--out", "out"
    started, real = [], runner.workflow.train

    def interrupted_once(split, settings, recipe):
        started.append(settings.model)
        if len(started) == 2:
            raise KeyboardInterrupt
        assert (recipe.as_published, settings.ndm_k) in [(True, None), (True, 1000)]
        return real(split, settings, recipe)

    monkeypatch.setattr(runner.workflow, "train", interrupted_once)
    assert run(*command).status == 130
    page = run(*command).out
    assert started == ["scnn", "tscnn", "tscnn"]
    last = json.loads((tmp_path / "out" / "results.json").read_text())["runs"][-1]
    assert f"| tscnn | lsa | {100 * last['accuracy']:.2f} (99.25) |" in page
    assert (sum(map(sum, last["confusion"])), len(last["history"])) == (30, 20)
    assert (tmp_path / "out" / "two-stage-bbc.png").exists()
    rows[100:200].write_parquet("corpora/bbc/all.parquet")
    assert "from other data" in run(*command).err
    assert "not 'cnn'" in run(*command, "cnn").err
