import gzip

import pytest
from support.inputs import open_page
from support.invented import CLEAN, GERMAN

from threadrec.errors import ThreadrecError
from threadrec.sources.pages import decode_page, read_page_bytes
from threadrec.wikitext.limits import MAX_PAGE_CHARACTERS


def test_the_language_is_detected_unless_given(tmp_path):
    file = tmp_path / "page.wiki"
    file.write_bytes(GERMAN.encode())
    assert open_page(str(file)).language.code == "de"
    assert open_page(str(file), lang="fr").language.code == "fr"


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (b"\n<!DOCTYPE html>\n<html>", r"saved as HTML.*action=raw"),
        ("<!-- saved from url=(0014)about:internet -->\r\n<HTML lang=en>".encode("utf-16"), "saved as HTML"),
        (b'<div class="mw-content-ltr mw-parser-output" lang="en">', "saved as HTML"),
        (b"From: <Saved by Blink>\r\n", "saved as HTML"),
        (gzip.compress(CLEAN.encode()), "unpack it first"),
    ],
)
def test_other_formats_get_advice(data, advice):
    with pytest.raises(ThreadrecError, match=f"^page: .*{advice}"):
        decode_page(data, "page")


@pytest.mark.parametrize(
    "text", ["<!-- banner -->\n<div>Hello</div>", "{{Talk header}}", '{| class="a"', "Use <html>."]
)
def test_wikitext_that_looks_a_little_like_them_is_a_page(text):
    assert decode_page(text.encode(), "page").text == text


def test_lone_carriage_returns_are_line_ends_and_are_written_back():
    data = CLEAN.replace("\n", "\r").encode()
    page = decode_page(data, "page")
    assert page.text == CLEAN
    assert page.encoding.encode(page.text) == data


def test_the_size_limit_counts_characters():
    assert len(decode_page("é".encode() * MAX_PAGE_CHARACTERS, "page", lang="en").text) == MAX_PAGE_CHARACTERS
    with pytest.raises(ThreadrecError, match="page: longer than the limit"):
        decode_page(b"e" * (MAX_PAGE_CHARACTERS + 1), "page")


def test_an_endless_stream_is_refused():
    class Endless:
        def read(self, size):
            return b"e" * size

    with pytest.raises(ThreadrecError, match="longer than the limit"):
        read_page_bytes(Endless(), "page")


def test_a_named_encoding_is_read_and_written_back():
    data = "Когда? Ада\r\n".encode("cp1251")
    page = decode_page(data, "a.wiki", encoding="cp1251")
    assert (page.text, page.encoding.encode(page.text)) == ("Когда? Ада\r\n", data)


@pytest.mark.parametrize(("encoding", "cause"), [("utf-8", "byte 0xc0"), ("runic", "unknown encoding")])
def test_a_wrong_encoding_is_named(encoding, cause):
    with pytest.raises(ThreadrecError, match=f"a.wiki: cannot be read as {encoding}: .*{cause}"):
        decode_page("Ада".encode("cp1251"), "a.wiki", encoding=encoding)
