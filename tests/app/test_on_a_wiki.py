"""From the user script's link to a saved revision, in Chromium against a real MediaWiki."""

import pytest
import requests
from support.mediawiki.proxy import proxy
from support.reviewing import PAGE, Visitor, parents_by_author, signed

from threadrec.app.server import create_app

OTHER = signed(("Fares?", "Eve"), (":Keep them.", "Flo"), ("\n::Why?", "Gus"), heading="Fares & tolls?")
TEXT = f"{PAGE}\n{OTHER}".rstrip()
CHOSEN = parents_by_author(TEXT) | {"Cy": "Ada"}


@pytest.fixture(scope="module")
def wiki(installation, browser):
    """A wiki that the browser is logged in to."""
    with installation.serve("$wgAllowUserJs = true; $wgCookieSameSite = 'Lax';") as wiki:
        browser.show(wiki.url("Special:UserLogin"))
        browser.one("#wpName1").send_keys("Admin")
        browser.one("#wpPassword1").send_keys(installation.password + "\n")
        browser.until(lambda: browser.all("#pt-logout"))
        yield wiki


@pytest.fixture
def reviewed(browser, serve, wiki, title):
    """The page's first section is open in a hosted app, by the user script's link, with one move rejected."""
    browser.show(serve(allow_wikis=[wiki.server]))
    wiki.put("User:Admin/common.js", browser.one("details textarea").get_property("value"))
    browser.show(wiki.put(title, TEXT))
    links = browser.until(lambda: browser.find_elements("link text", "threadrec"))
    assert len(links) == 2
    links[0].click()
    browser.until(lambda: browser.all(".question"))
    assert [heading.text for heading in browser.all(".thread h2")] == ["Opening date"]
    browser.press("jn")
    home = browser.current_window_handle
    yield
    for handle in set(browser.window_handles) - {home}:
        browser.switch_to.window(handle)
        browser.execute_cdp_cmd("Target.closeTarget", {"targetId": handle})
    browser.switch_to.window(home)


def show_changes(browser):
    browser.press("f")
    assert "If it shows you logged out" in browser.text("dialog")
    browser.click("#show-changes")
    browser.switch_to.window(browser.until(lambda: browser.window_handles[1:])[0])
    browser.until(lambda: browser.all("#wikiDiff") and browser.all("#wpSave"))


def save(browser, button="wpSave"):
    browser.execute_script("document.body.id = 'unsaved'")
    browser.execute_script(f"{button}.click()")  # A welcome dialog may lie over it.
    browser.until(lambda: not browser.all("#unsaved") and browser.all("#firstHeading"))


def test_a_section_is_reviewed_and_saved_under_the_editors_own_account(browser, wiki, title, reviewed):
    show_changes(browser)
    assert "Bo is wrong" in browser.one("#wikiDiff").get_property("textContent")
    assert len(wiki.history(title)) == 1
    save(browser)
    latest = wiki.history(title)[0]
    assert (latest["user"], latest["minor"]) == ("Admin", False)
    assert latest["comment"].startswith("/* Opening date */") and "Cy" in latest["comment"]
    assert latest["content"] == TEXT.replace("::Bo is wrong", ":Bo is wrong")


def test_saving_keeps_the_page_watched_and_takes_the_summary_as_one(browser, wiki, title, reviewed):
    wiki.api("watch", titles=title, token=wiki.token("watch"))
    wiki.change("options", change="forceeditsummary=1")
    show_changes(browser)
    save(browser)
    wiki.change("options", change="forceeditsummary=0")
    assert len(wiki.history(title)) == 2
    assert wiki.api("query", prop="info", inprop="watched", titles=title)["pages"][0]["watched"]


def test_a_wiki_that_withholds_its_cookies_from_other_sites_keeps_the_editor_logged_in(
    browser, wiki, title, reviewed
):
    browser.show(browser.current_url.replace("127.0.0.1", "localhost", 1))
    browser.click("#by-url button")
    show_changes(browser)
    assert not browser.all("#pt-logout")
    save(browser, "wpDiff")  # as the app advises
    assert browser.all("#pt-logout") and browser.all("#wikiDiff") and len(wiki.history(title)) == 1
    save(browser)
    latest = wiki.history(title)[0]
    assert (latest["user"], parents_by_author(latest["content"])["Tam"]) == ("Admin", "Ada")


def test_an_edit_before_finishing_is_taken_in_and_the_choices_stay(browser, wiki, title, reviewed):
    wiki.put(title, later := f"{{{{Talk header}}}}\n{TEXT}")
    browser.press("f")
    assert "Someone has edited the page" in browser.text("#notice")
    show_changes(browser)
    save(browser)
    assert wiki.text(title) == later.replace("::Bo is wrong", ":Bo is wrong")


@pytest.mark.parametrize("by_themselves", [False, True])
def test_an_edit_to_the_same_lines_before_saving_is_a_conflict(browser, wiki, title, reviewed, by_themselves):
    show_changes(browser)
    later = TEXT.replace("Bo is wrong", "Bo is quite wrong")
    if by_themselves:
        wiki.put(title, later)
    else:
        anonymous = {"action": "edit", "title": title, "text": later, "token": "+\\", "format": "json"}
        assert requests.post(f"{wiki.scripts}/api.php", anonymous).json()["edit"]["result"] == "Success"
    save(browser)
    assert "Edit conflict" in browser.text("#firstHeading")
    assert wiki.text(title) == later


def test_a_wiki_that_is_down_is_explained_and_the_choices_stay(browser, serve, wiki, title):
    url, down = wiki.put(title, TEXT), []
    with proxy(wiki, lambda request: down and (500, {}, b"")) as (address, _):
        app = serve(allow_wikis=[address])
        browser.show(f"{app}?url={url.replace(wiki.server, address)}")
        assert not browser.all(".thread")  # Any site could have sent the editor here.
        browser.click("#by-url button")
        browser.press("jn")
        down.append(True)
        browser.press("f")
        assert parents_by_author(browser.one("dialog textarea").get_property("value")) == CHOSEN
        browser.show(browser.current_url)
        assert "answered with HTTP 500" in browser.text("#notice")
        down.clear()
        browser.show(browser.current_url)
        assert browser.text("#progress") == "3 of 4 unreviewed"


def test_an_old_revision_is_said_to_be_so_and_gets_no_edit_form(wiki, title):
    wiki.put(title, TEXT)
    url = f"{wiki.scripts}/index.php?oldid={wiki.history(title)[0]['revid']}"
    wiki.put(title, f"{TEXT}\n== Later ==")
    visitor = Visitor(create_app(allow_wikis=[wiki.server]), {"url": url})
    assert "an old revision" in visitor.client.post("/open", query_string={"url": url}).json["notices"][0]
    assert "Edit summary" in (html := visitor.finish()["html"]) and "Show changes" not in html


def test_the_app_never_logs_in(installation, monkeypatch):
    with installation.serve("$wgGroupPermissions['*']['read'] = false;") as private:
        for name, value in (private.credentials | {"THREADREC_LOGIN_WIKI": private.server}).items():
            monkeypatch.setenv(name, value)
        client = create_app(allow_wikis=[private.server]).test_client()
        refusal = client.post("/open", query_string={"url": private.put("Talk:Secret", TEXT)}).json
    assert "closed to visitors" in refusal["error"]


def test_the_app_keeps_no_cache_on_disk(wiki, title, monkeypatch, tmp_path):
    monkeypatch.setenv("THREADREC_CACHE", str(tmp_path))
    visitor = Visitor(create_app(allow_wikis=[wiki.server]), {"url": wiki.put(title, TEXT)})
    assert "Show changes on the wiki" in visitor.finish()["html"]
    assert list(tmp_path.iterdir()) == []
