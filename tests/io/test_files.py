import bz2
import codecs
import gzip
import io
import os
import random

import pytest

from threadrec.errors import ThreadrecError
from threadrec.io.decoding import decode
from threadrec.io.reading import UNCHECKED_UNPACKED_BYTES, unpacked
from threadrec.io.writing import replacing, write_atomically

TEXT = "== Café ==\r\n“Naïve” – Zoë\r\n"


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("cp1252"),
        codecs.BOM_UTF16_LE + TEXT.encode("utf-16-le"),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
        codecs.BOM_UTF32_LE + TEXT.encode("utf-32-le"),
        TEXT.encode("utf-16-le"),
        TEXT.encode("utf-16-be"),
    ],
)
def test_every_encoding_gives_the_text_and_the_same_bytes_back(data):
    text, encoding = decode(data, "f")
    assert text == TEXT
    assert encoding.encode(text) == data


def test_unmarked_utf16_that_is_mostly_chinese():
    text = "== 讨论 ==\n" + ":这条电车线路是什么时候开通的请给出可靠来源谢谢 [[User:甲]]\n" * 20
    assert decode(text.encode("utf-16-le"), "f")[0] == text


@pytest.mark.parametrize(
    "data",
    [b"%PDF-1.7 text", b"\x89PNG\r\n", random.Random(0).randbytes(3000), bytes(500), b"\x01\x00" * 200],
)
def test_binary_files_are_refused(data):
    with pytest.raises(ThreadrecError, match="f: a binary file"):
        decode(data, "f")


def test_utf8_with_a_damaged_byte_is_not_garbled():
    with pytest.raises(ThreadrecError, match="UTF-8, but damaged in line 3"):
        decode(TEXT.encode() + b"\xff", "f")


def unpack(data):
    return unpacked(io.BufferedReader(io.BytesIO(data)), "f").read()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress])
def test_streams_that_follow_each_other_are_unpacked(pack):
    assert unpack(pack(b"one ") + pack(b"two")) == b"one two"


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress])
def test_damage_is_named(pack):
    data = pack(random.Random(0).randbytes(2000))
    with pytest.raises(ThreadrecError, match="f: truncated"):
        unpack(data[:-20])
    with pytest.raises(ThreadrecError, match="f: the compressed data is damaged"):
        unpack(data[:500] + bytes(20) + data[520:])


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress])
def test_a_bomb_is_refused_soon(pack):
    stream = unpacked(io.BufferedReader(io.BytesIO(pack(b" " * 8_000_000) * 1000)), "f")
    sizes = []
    with pytest.raises(ThreadrecError, match="unpacks to more than 500 times"):
        sizes.extend(map(len, iter(stream.read1, b"")))
    assert 0 < sum(sizes) < 2 * UNCHECKED_UNPACKED_BYTES


def test_replacing_keeps_mode_and_both_kinds_of_link(tmp_path):
    plain, target, hard, soft = (tmp_path / name for name in ("plain", "target", "hard", "soft"))
    for file in (plain, target):
        file.write_bytes(b"the old text")
        file.chmod(0o640)
    os.link(target, hard)
    soft.symlink_to(plain)
    write_atomically(soft, b"new")
    write_atomically(target, b"new")
    assert soft.is_symlink()
    assert [file.read_bytes() for file in (plain, target, hard)] == [b"new"] * 3
    assert [file.stat().st_mode & 0o777 for file in (plain, target)] == [0o640] * 2
    assert len(list(tmp_path.iterdir())) == 4


def test_an_interrupted_write_leaves_the_old_file_and_no_litter(tmp_path):
    file = tmp_path / "page"
    file.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), replacing(file) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert file.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [file]
