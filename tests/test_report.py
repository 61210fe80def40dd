import re
from pathlib import Path

import pytest
from browser import browser  # noqa: F401

HOSTILE = '<script>document.title = "run"</script><img src="x.png">'


@pytest.fixture
def report(run, saved, table, tickets, tmp_path):
    texts, labels = tickets[0][240:], tickets[1][240:]
    table(
        "d.csv", text=[*texts, f"charged twice {HOSTILE}", "qqzzx"], label=[*labels, HOSTILE, "bug"]
    )
    summary = run("evaluate", saved("auto"), "--data", "d.csv", "--report", "r.html", "--json").json
    return tmp_path / "r.html", summary


def test_a_report_is_whole_and_escapes_users_text(report):
    page, summary = report[0].read_text(encoding="utf-8"), report[1]
    assert f"<strong>{summary['accuracy']:.1%}</strong>" in page
    assert (page.count("<svg"), page.count("<script"), page.count("<img")) == (3, 1, 0)
    assert "&lt;script&gt;" in page


def test_a_report_in_a_browser(report, browser):  # noqa: F811
    def texts(selector):
        return [
            e.get_attribute("textContent") for e in browser.find_elements("css selector", selector)
        ]

    browser.get(report[0].as_uri())
    assert browser.title == "auto.keras: evaluation"
    assert HOSTILE in texts("#classes tbody th")
    assert f"charged twice {HOSTILE}" in texts("article p[dir]")
    assert texts("article mark.for")
    assert sum(int(text or 0) for text in texts("#matrix td")) == 62
    heading = browser.find_elements("css selector", "#classes button")[-1]
    for backwards in False, True:
        heading.click()
        sizes = list(map(int, texts("#classes td:last-child")))
        assert sizes == sorted(sizes, reverse=backwards)
    for width in 360, 1400:
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert browser.get_log("browser") == []


@pytest.mark.parametrize("model", ["tfidf-lr", "kim-cnn"])
def test_multi_label_reports(run, saved, table, tagged, model, tmp_path):
    table("d.csv", text=tagged[0][240:], label=tagged[1][240:])
    assert run("evaluate", saved(model, True), "--data", "d.csv", "--report", "r.html").status == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "The marks are for" in page
    assert ("How the network trained" in page) == (model == "kim-cnn")


@pytest.fixture
def many(run, table):
    """Two models of 20 classes. The second learned `c3`'s rows as `c4`'s, but for a few."""
    texts = [f"topic{i % 20} thing{i % 20} {HOSTILE} filler{i}" for i in range(800)]
    labels = [f"c{i % 20}" for i in range(800)]
    table("test.csv", text=texts[400:], label=labels[400:])
    spoiled = ["c4" if label == "c3" and i > 50 else label for i, label in enumerate(labels)]
    for name, own in ("good", labels), ("bad", spoiled):
        table(f"{name}.csv", text=texts[:400], label=own[:400])
        flags = "--data", f"{name}.csv", "--test", "test.csv", "--out", f"{name}.keras"
        assert run("train", "--model", "nbsvm", *flags).status == 0


def test_many_classes_lead_with_the_worst_and_fold_the_rest(run, many, browser):  # noqa: F811
    shown = run("evaluate", "bad.keras", "--report", "r.html").out
    assert re.findall(r"^(c\d+) .*%", shown, re.MULTILINE)[:2] == ["c3", "c4"]
    assert "and 10 more" in shown
    assert shown.index("Surest mistakes") < shown.index("topic3 thing3")
    every = run("evaluate", "bad.keras", "--all-classes").out
    assert len(re.findall(r"^c\d+ .*%", every, re.MULTILINE)) == 20
    assert "topic3" not in run("evaluate", "bad.keras", "--json").out
    browser.get(Path("r.html").resolve().as_uri())
    worst, mistake, *folded = (
        browser.find_element("css selector", selector)
        for selector in ("#worst tbody th", "article", "#classes", "#matrix")
    )
    assert worst.text == "c3"
    assert mistake.location["y"] < 1500
    assert not any(table.is_displayed() for table in folded)
    browser.find_element("css selector", "summary").click()
    assert folded[0].is_displayed()


def test_a_comparison_names_the_classes_that_changed(run, many):
    (pair,) = run("evaluate", "good.keras", "bad.keras", "--json").json["pairs"]
    assert pair["better"] == []
    assert [(c["label"], c["second_f1"], c["significant"]) for c in pair["worse"]] == [
        ("c3", 0, True),
        ("c4", pytest.approx(2 / 3), True),
    ]
    shown = run("evaluate", "bad.keras", "good.keras", "--report", "r.html").out
    assert re.search(r"Better in good.keras.*\n.*\nc3 +20 +0.0% +100.0% +\+100.0 +yes", shown)
    page = Path("r.html").read_text(encoding="utf-8")
    assert "Better: 2 classes" in page
    assert "topic3 thing3 &lt;script&gt;" in page
    assert (page.count("<script"), page.count("<img")) == (1, 0)
