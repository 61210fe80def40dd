"""The real command, in a real browser."""

import csv
import re
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from browser import browser  # noqa: F401
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

import docsort

HOSTILE = '<img src="x.png" onerror="document.title = 1"><b>bold'
ARABIC = "لم يصل الطرد بعد، أين هو؟"


class Page:
    def __init__(self, driver, folder):
        self.driver, self.folder, self.server, self.port = driver, folder, None, "0"

    def start(self, *flags):
        command = [sys.executable, "-m", "docsort", "label", "--no-browser", "--port", self.port]
        self.server = subprocess.Popen(
            [*command, *map(str, flags)], cwd=self.folder, stderr=subprocess.PIPE, text=True
        )
        found = (re.search(r"http://127.0.0.1:(\d+)", line) for line in self.server.stderr)
        self.address, self.port = next(filter(None, found)).group(0, 1)

    def kill(self):
        self.server.kill()
        self.server.communicate()

    def open(self):
        self.driver.get(self.address)
        self.wait(lambda: self.text("#text"))

    def wait(self, holds):
        return WebDriverWait(self.driver, 120, 0.02).until(lambda _: holds())

    def texts(self, selector):
        """Of the elements that are shown."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter(e => e.checkVisibility()).map(e => e.textContent)"""
        return self.driver.execute_script(script, selector)

    def text(self, selector):
        return "".join(self.texts(selector))

    def press(self, *keys):
        ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()

    def answer(self, *keys):
        """Gives the text that was answered."""
        before = self.text("#text")
        self.press(*keys)
        self.wait(lambda: self.text("#text") != before)
        return before

    def saved(self, name="labels.csv"):
        with (self.folder / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def page(browser, tmp_path):  # noqa: F811
    screen = {"width": 1200, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    opened = Page(browser, tmp_path)
    yield opened
    browser.get("about:blank")
    opened.kill()
    assert [entry for entry in browser.get_log("browser") if entry["source"] != "network"] == []


def test_from_an_unlabelled_file_through_a_crash_to_a_model(page, table, tickets, tiny_encoder):
    truth = dict(zip(*tickets, strict=True))
    source = table("pile.csv", id=range(300), text=truth)
    before, flags = source.read_bytes(), ("--data", source, "--encoder", tiny_encoder)

    def label(count):
        return [page.answer(truth[page.text("#text")], Keys.ENTER) for _ in range(count)]

    page.start(*flags)
    page.open()
    assert "Type a name" in page.text("#hint")
    done = label(25)
    page.kill()
    page.press("billing", Keys.ENTER)
    page.wait(lambda: page.text("#offline"))
    assert [(row["text"], row["label"]) for row in page.saved()] == [(t, truth[t]) for t in done]

    page.start(*flags)
    page.wait(lambda: not page.text("#offline"))
    page.open()
    assert page.text("#progress").startswith("25 of 300")
    page.wait(lambda: "likeliest" in page.text("#hint"))
    done += label(35)
    page.wait(lambda: page.texts("#text mark") and page.texts("#accuracy svg"))

    page.click("a[href='#train']")
    page.wait(lambda: page.text("#start-training"))
    page.press(Keys.ENTER)
    page.wait(lambda: page.text("#download") or page.text("#outcome .warning"))
    tested = int(re.search(r"Tested on (\d+) texts", page.text("#outcome"))[1])
    model = docsort.load(page.folder / "labels.keras")
    assert sorted(model.classes_) == sorted(set(truth.values()))
    drawn = {row["text"] for row in page.saved() if row["picked"] == "random"}
    test = model.classifier_.record.origin.test_rows().texts
    assert len(test) == tested and set(test) <= drawn
    page.driver.switch_to.frame(0)
    page.wait(lambda: "labels.keras" in page.text("h1"))
    page.driver.switch_to.default_content()

    behaviour = {"behavior": "allow", "downloadPath": str(page.folder / "downloads")}
    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
    page.click("#download")
    page.wait((page.folder / "downloads/labels-all.csv").exists)
    rows = page.saved("downloads/labels-all.csv")
    guesses = dict(zip(truth, model.predict(list(truth)), strict=True))
    assert [(row["id"], row["label"], row["labelled_by"]) for row in rows] == [
        (str(i), *((truth[text], "person") if text in done else (guesses[text], "model")))
        for i, text in enumerate(truth)
    ]
    assert source.read_bytes() == before


def test_keys_classes_search_review_and_a_second_tab(page, table, tickets, write):
    table("pile.csv", text=tickets[0])
    write("classes.txt", "\n".join(["billing", "shipping", *(f"topic_{i}" for i in range(148))]))
    page.start("--data", "pile.csv", "--classes", "classes.txt", "--encoder", "none")
    page.open()
    page.wait(lambda: page.texts("#options .active"))
    expected = [page.text("#options .active bdi")]
    page.answer(Keys.ENTER)
    expected += [page.texts("#options bdi")[1], "topic_77", "", "none of these"]
    for keys in ["2"], ["Topic 77", Keys.ENTER], [Keys.RIGHT], ["-"]:
        page.answer(*keys)
    last = page.answer(Keys.DOWN, Keys.ENTER)
    page.answer(Keys.LEFT)
    assert (page.text("#text"), [row["label"] for row in page.saved()]) == (last, expected)

    first_tab = page.driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    page.open()
    assert page.answer("ship", Keys.ENTER) == last
    following = page.text("#text")
    page.driver.close()
    page.driver.switch_to.window(first_tab)
    page.wait(lambda: page.text("#text") == following)

    page.driver.find_element("xpath", "//*[@id='classes']//button[bdi='topic_77']").click()
    page.press("Billing")
    assert page.text("#editor .primary") == "Merge"
    page.press(Keys.ENTER)
    page.wait(lambda: "topic_77" not in page.texts("#classes bdi"))
    assert page.saved()[2]["label"] == "billing"

    page.click("a[href='#search']")
    page.wait(lambda: page.text("#found"))
    page.press("refund")
    found = page.wait(lambda: page.texts("#found .entries span"))
    page.press(Keys.TAB, Keys.ENTER)
    page.wait(lambda: page.text("#text") == found[0])
    page.answer("refunds", Keys.ENTER)
    assert (page.text("#text"), page.saved()[-1]["label"]) == (found[1], "refunds")

    page.click("a[href='#review']")
    page.wait(lambda: len(page.texts("#answers button")) == 6)
    page.click("#answers button")
    page.wait(lambda: "Your answer" in page.text("#hint"))
    changed = page.answer("second thoughts", Keys.ENTER)
    assert [row["label"] for row in page.saved() if row["text"] == changed] == ["second thoughts"]


def test_awkward_texts_several_labels_and_a_narrow_window(page, table):
    texts = [HOSTILE, ARABIC, "word\n" * 2000 + "w" * 3000]
    table("pile.csv", text=texts)
    page.start("--data", "pile.csv", "--multi-label", "--encoder", "none")
    screen = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    page.open()
    for name in HOSTILE, "w" * 150:
        page.press(name, Keys.ENTER)
        page.wait(lambda name=name: name in page.texts("#options [aria-selected=true] bdi"))
    seen = []
    for keys in [Keys.ENTER], ["-"], [Keys.RIGHT]:
        assert page.driver.execute_script("return document.documentElement.scrollWidth") <= 360
        if page.text("#text") == ARABIC:
            script = """const range = new Range(), box = document.querySelector("#text p");
                range.selectNodeContents(box);
                return box.getBoundingClientRect().right - range.getBoundingClientRect().right"""
            assert page.driver.execute_script(script) < 1
        seen.append(page.answer(*keys))
    assert (sorted(seen), bool(page.text("#finished"))) == (sorted(texts), True)
    assert [row["label"][-9:] for row in page.saved()] == ['wwwwwww"]', "[]", ""]
    assert (page.driver.title, page.texts("img, #classes b")) == ("docsort label", [])
    loaded = page.driver.execute_script("return performance.getEntriesByType('resource')")
    assert all(entry["name"].startswith(page.address) for entry in loaded)

    for headers in {"Origin": "http://other.test"}, {"Host": "other.test"}:
        with pytest.raises(HTTPError, match="403"):
            build_opener(ProxyHandler({})).open(Request(f"{page.address}/api/undo", b"", headers))
    assert len(page.saved()) == 3
