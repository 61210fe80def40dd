import os
import shutil

import numpy as np
import pytest
from selenium import webdriver

from docsort.evaluation.scoring import Evaluation
from docsort.models.policy import Policy, one_hot
from docsort.report.intervals import headlines

HOSTILE = '<script>document.title = "run"</script><img src="x.png">'


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in (
        "headless",
        "disable-gpu",
        "disable-background-networking",
        "disable-component-update",
    ):
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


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


def test_a_report_in_a_browser(report, browser):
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


def test_the_intervals_are_wilsons_and_the_bootstraps():
    truth = one_hot(np.arange(400) % 2, 2)
    chosen = truth ^ (np.arange(400) >= 320)[:, None]
    scores = Policy().apply(chosen.astype(np.float32), np.ones(400, bool))
    found = headlines(Evaluation(["a", "b"], truth, scores, False), commonest=0)
    assert found["Accuracy"] == pytest.approx((0.8, 0.7580, 0.8363, 0.5), abs=1e-4)
    assert found["Micro F1"] == pytest.approx((0.8, 0.8 - 0.039, 0.8 + 0.039, 0.5), abs=0.008)
    assert found["Macro F1"][3] == pytest.approx(1 / 3)


@pytest.mark.parametrize("model", ["tfidf-lr", "kim-cnn"])
def test_multi_label_reports(run, saved, table, tagged, model, tmp_path):
    table("d.csv", text=tagged[0][240:], label=tagged[1][240:])
    assert run("evaluate", saved(model, True), "--data", "d.csv", "--report", "r.html").status == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "The marks are for" in page
    assert ("How the network trained" in page) == (model == "kim-cnn")
