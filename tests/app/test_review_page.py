"""The review page in a real browser."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from support.reviewing import PAGE, Believer, signed

import threadrec
from threadrec.app.page import Command, review_page
from threadrec.discussion import Evidence
from threadrec.indent.findings import Options
from threadrec.indent.review import review
from threadrec.wikitext.reader import read_threads

SAMPLE = Path(__file__).parents[2] / "samples/Talk_page.wiki"
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
ADA, BO, TAM, CY, DI = (turn.id for turn in read_threads(PAGE)[0].turns)


class Browser(webdriver.Chrome):
    def show(self, path, width=1280, scheme="light"):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.get_log("browser")
        self.get(path.as_uri())

    def one(self, selector):
        return self.find_element("css selector", selector)

    def all(self, selector):
        return self.find_elements("css selector", selector)

    def press(self, keys):
        webdriver.ActionChains(self, duration=0).send_keys(keys).perform()

    def command(self):
        return self.one("#command").get_property("value")

    def clipboard(self):
        return self.execute_async_script("navigator.clipboard.readText().then(arguments[0])")


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    driver = shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("Chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in FLAGS.split() + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(flag)
    with Browser(options=options, service=webdriver.ChromeService(driver)) as browser:
        permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"]
        browser.execute_cdp_cmd("Browser.grantPermissions", {"permissions": permissions})
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    def show(text=PAGE, scorer=None, name="Talk.wiki", **window):
        result = review(text, scorer or Believer(), Options())
        # Choices are remembered by command, so each test's page gets its own.
        command = Command(arguments=tmp_path.name, writing=(("--in-place", "Rewrite the file"),))
        path = tmp_path / "review.html"
        path.write_text(
            review_page(name, result, read_threads(result.default.text), command), encoding="utf-8"
        )
        browser.show(path, **window)
        return result.default

    return show


def accepted(browser):
    return set(shlex.split(browser.command())[3].split(",")) - {""}


def test_a_move_is_shown_on_both_sides_with_its_reason(browser, show):
    show()

    def left(turn, side):
        return browser.one(f"#turn-{turn} .{side} .card").rect["x"]

    assert left(TAM, "written") > left(BO, "written")
    assert left(TAM, "repaired") == left(BO, "repaired")
    assert "As written, answers Bo (line 3)" in browser.one(f"#turn-{TAM} .written").text
    assert 'Moved · 91% quotes "the 1961 timetable"' in browser.one(f"#turn-{TAM} .repaired").text
    assert "Suggested · 60%" in browser.one(f"#turn-{DI} .repaired").text
    marks = [mark.text for mark in browser.all(".repaired mark")]
    assert marks == ["The 1961 timetable", "the 1961 timetable", "Ada", "Cy"]


def test_reply_lines_run_from_the_parent_to_the_reply(browser, show):
    show()
    stem, rail, elbow = (
        browser.one(f"#turn-{turn} .repaired .new.{piece}").rect
        for turn, piece in ((ADA, "stem"), (BO, "rail"), (TAM, "elbow"))
    )
    assert stem["x"] == rail["x"] == elbow["x"]
    assert stem["y"] + stem["height"] == pytest.approx(rail["y"], abs=1)
    assert rail["y"] + rail["height"] == pytest.approx(elbow["y"], abs=1)
    card = browser.one(f"#turn-{TAM} .repaired .card").rect
    assert elbow["x"] + elbow["width"] == pytest.approx(card["x"], abs=1)


def test_the_keyboard_alone_decides_and_copies(browser, show, tmp_path):
    show()
    assert accepted(browser) == {TAM, CY}
    browser.press("jnjjy")
    assert accepted(browser) == {CY, DI}
    browser.press("k" + Keys.ARROW_RIGHT + "c")
    assert browser.clipboard() == f"threadrec fix-indent --accept {DI} {tmp_path.name}"
    assert "1 of 3 new parents accepted" in browser.one("[role=status]").text


def test_a_click_decides_and_points_out_both_candidates(browser, show):
    show()
    browser.one("[aria-label='Next proposal']").click()
    assert "At no. 1." in browser.one("#status").text
    browser.one(f"#turn-{TAM} .reject b").click()
    assert accepted(browser) == {CY}
    roles = {turn.get_attribute("id"): turn.get_attribute("data-role") for turn in browser.all("[data-role]")}
    assert roles == {f"turn-{ADA}": "accept", f"turn-{BO}": "reject", f"turn-{TAM}": "current"}


def test_a_parent_that_cannot_be_applied_is_reported_but_not_offered(browser, show):
    text = signed(("Hello", "Ada"), ("See this.\n<pre>\na\nb\n</pre>\nSo, Ada?", "Tam"))
    show(text, Believer({"Tam": (0, 0.9, Evidence(reason="names Ada"))}))
    assert "Not fixed: wrong-parent 90%" in browser.one(".repaired .note").text
    assert not browser.all(".choice")


def test_choices_outlast_a_reload(browser, show):
    show()
    browser.press("jjjy")
    browser.refresh()
    assert accepted(browser) == {TAM, CY, DI}


def test_rejecting_all_and_choosing_an_output(browser, show, tmp_path):
    show()
    browser.one("[data-all=reject]").click()
    browser.one("option[value='--in-place']").click()
    assert browser.command() == f"threadrec fix-indent --accept '' --in-place {tmp_path.name}"


def test_choices_that_cannot_go_together_get_a_warning(browser, show):
    show()
    browser.press("jjn")
    assert "while line 5 is rejected" in browser.one(f"#turn-{TAM} .clash").text
    assert "clash" in browser.one("#status").text
    browser.press("kn")
    assert not browser.one(f"#turn-{TAM} .clash").is_displayed()
    assert "clash" not in browser.one("#status").text


def test_the_default_wikitext_is_copied_exactly(browser, show):
    result = show("\n" + PAGE + "</textarea> &amp; $name\n")
    browser.press("jn")
    browser.one("#copy-wikitext").click()
    assert browser.clipboard() == result.text


def test_text_never_becomes_markup_and_nothing_is_loaded(browser, show):
    bait = (
        "</p></script></textarea><script>document.title=1</script><img src=x.png onerror='document.title=2'>"
    )
    text = signed(("Hello", "Ada"), (f"<nowiki>{bait}</nowiki>", "Tam"), heading=f"<nowiki>{bait}</nowiki>")
    show(text, Believer({"Tam": (0, 0.9, Evidence(reason=bait, excerpt="<img src=x.png"))}), name=bait)
    assert browser.title.startswith(bait)
    for selector in ("h1", ".thread h2", ".moved .text", "legend"):
        assert bait in browser.one(selector).text
    assert (len(browser.all("script")), browser.all("[src], link, [href]:not([href^='#'])")) == (1, [])
    assert browser.get_log("browser") == []


def test_a_long_comment_is_folded_around_its_evidence(browser, show):
    words = "filler " * 1500 + "Ada is right " + "padding " * 1200 + "END"
    show(
        signed(("Hello", "Ada"), (words, "Tam")),
        Believer({"Tam": (0, 0.9, Evidence(reason="x", excerpt="Ada"))}),
    )
    short = browser.one(".moved .text").text
    assert len(short) < 700
    assert "Ada is right" in short
    browser.one("#whole").click()
    assert browser.one(".moved .text").text == words


def test_every_control_has_a_name_for_screen_readers(browser, show):
    show()
    controls = [c for c in browser.all("input, button, select, textarea, summary") if c.is_displayed()]
    assert len(controls) > 10
    assert all(control.accessible_name.strip() for control in controls)
    assert browser.one(".choice").accessible_name.startswith("New parent for Tam (line 4)")
    assert browser.one(".accept input").accessible_name.startswith("Accept: answers Ada (line 2)")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_enough_contrast(browser, show, scheme):
    show(scheme=scheme)
    pairs = browser.execute_script("""
        const behind = (e) => { const c = getComputedStyle(e).backgroundColor;
                                return c === "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : c; };
        return [...document.querySelectorAll("body, body *")]
            .filter((e) => e.checkVisibility() && e.innerText)
            .map((e) => [getComputedStyle(e).color, behind(e)].map((c) => c.match(/\\d+/g).map(Number)));""")

    def luminance(colour):
        linear = [c / 255 / 12.92 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in colour[:3]]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    assert (luminance(pairs[0][0]) > luminance(pairs[0][1])) == (scheme == "dark")
    assert min(max(map(luminance, pair)) / min(map(luminance, pair)) for pair in pairs) >= 4.5


def test_a_narrow_window_shows_one_side_and_does_not_scroll_sideways(browser, show):
    chain = [(":" * depth + "x" * 300, "Ada") for depth in range(30)]
    show(
        signed(*chain, (":" * 30 + "Yes", "Tam")),
        Believer({"Tam": (28, 0.9, Evidence(reason="x"))}),
        width=340,
    )
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 340
    assert (browser.one(".side.written").is_displayed(), browser.one(".choice").is_displayed()) == (
        False,
        True,
    )
    browser.one("#as-written").click()
    assert (browser.one(".side.written").is_displayed(), browser.one(".choice").is_displayed()) == (
        True,
        False,
    )


def test_a_sound_page_says_so(browser, show):
    show(scorer=Believer({}))
    assert "Nothing to fix" in browser.one("header").text
    assert not browser.all(".thread")
    assert browser.get_log("browser") == []


@pytest.mark.skipif(os.name == "nt", reason="the command is run by a POSIX shell")
@pytest.mark.parametrize("keys", ["jn", "jnjnjnjnjnjnjnjn"])
def test_the_copied_command_applies_exactly_the_accepted_parents(browser, cli, tmp_path, keys):
    name = f'-it\'s a "$(page)" `x`; &{keys}.wiki'
    shutil.copy(SAMPLE, tmp_path / name)
    assert cli("review", "-o", "review.html", "--lang", "en", "--", name, cwd=tmp_path).returncode == 0
    browser.show(tmp_path / "review.html")
    browser.press(keys + "c")

    def parents(text):
        return {
            turn.id: None if turn.written_parent is None else thread.turns[turn.written_parent].id
            for thread in read_threads(text)
            for turn in thread.turns
        }

    text = SAMPLE.read_text(encoding="utf-8")
    proposed = {
        finding.turn: finding.parent for finding in threadrec.fix_indent(text).findings if finding.confidence
    }
    chosen = {radio.get_attribute("name") for radio in browser.all(".accept :checked")}
    assert bool(chosen) == (keys == "jn")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = subprocess.check_output(
        browser.clipboard(), shell=True, cwd=tmp_path, env={**os.environ, "PATH": path}
    )
    assert parents(printed.decode()) == parents(text) | {turn: proposed[turn] for turn in chosen}
