from datetime import UTC, datetime

import pytest
from support.talk import turns

TIME = "09:05, 4 June 2019 (UTC)"
WHEN = datetime(2019, 6, 4, 9, 5, tzinfo=UTC)
NOTICE = '<small><span class="autosigned">— Preceding [[Wikipedia:Signatures|unsigned]] comment added by '


@pytest.mark.parametrize(
    ("signature", "author"),
    [
        ("[[user : ada_quillwort|Ada]]", "Ada quillwort"),
        ("[[User_Talk:Ada#top|talk]]", "Ada"),
        ("[[:en:User:Ada]]", "Ada"),
        ("[[Special:Contribs/192.0.2.7|192.0.2.7]]", "192.0.2.7"),
        ("[[Special:Contributions/2001:db8::0a|IP]]", "2001:DB8:0:0:0:0:0:A"),
        ("[[User talk:&#126;2025-31-7|talk]]", "~2025-31-7"),
        ("[[User:O&#39;Mara (alt)|x]]", "O'Mara (alt)"),
        ("[[User:\u200eélan\u200f|élan]]", "Élan"),
        ("[[User:ßeta]]", "ßeta"),
        ("--'''[[User:Ada|<b>A</b>]]'''<sup>[[User talk:Ada|t]] [[WP:FERRY|f]]</sup>", "Ada"),
        ("[[User talk:192.000.002.007]]", "192.0.2.7"),
        ("[[User:{{{1|Ada}}}|{{{1|Ada}}}]]", "Ada"),
        ("[[User&#95;talk&#58;Ada|t]]", "Ada"),
        ("[[User%20talk:Ada|t]]", "Ada"),
        ("[[:zh-yue:User:Ada]]", "Ada"),
        ("[[User:Ada|Ada]] ([[User talk:Bo#c-Bo-2019-06-04T08:00:00.000Z-Ferry|see]])", "Ada"),
        ("[[User:Ada|Ada]] ([[User talk:Bo#201906040800_Bo|see]])", "Ada"),
        ("[[Special:Log/Ada|log]]", None),
        ("[[User::Ada]]", None),
        ("Thanks [[User:Bo|Bo]], I fixed it.", None),
        ("[[User:Ada/sig|Ada]]", None),
        ("@[[User:Ada|Ada]]", None),
        ("[[User:Ada|Ada]] knows far more about these boats than I do.", None),
    ],
)
def test_author(signature, author):
    (turn,) = turns(f"Yes. {signature} {TIME}")
    assert (turn.author, turn.timestamp, turn.signed) == (author, WHEN, True)


@pytest.mark.parametrize(
    ("signature", "time"),
    [
        (f"{{{{Unsigned|Ada|{TIME}}}}}", WHEN),
        (f"{{{{unsigned|{TIME}|Ada}}}}", WHEN),
        (f"{{{{unsigned2|1={TIME}|2=Ada}}}}", WHEN),
        (f"{{{{unsigned|Ada}}}} {TIME}", WHEN),
        ("{{unsigned|Ada}}", None),
        (f"{TIME} {{{{unsigned|Ada}}}}", WHEN),
        (f"{TIME}\n{NOTICE}[[User:Ada|Ada]]</span></small>", WHEN),
        (
            f"{NOTICE.replace(' comment', '&nbsp;comment').replace('autosigned', '')}[[User:Ada]]</small>",
            None,
        ),
        ("{{xsign|09:05, 4 June 2019\u200e Ada}}", WHEN),
        ("{{xsign|09:05, 4 June 2019 Ada talk contribs 512 bytes +20}}", WHEN),
        ("{{unsigned2|(cur | prev) 09:05, 4 June 2019 Ada (talk | contribs)}}", WHEN),
        ("{{unsigned|Ada|11:05, 4 June 2019 CEST}}", WHEN),
        ("—\u2060\u200a[[User:Ada|Ada]] " + TIME, WHEN),
        ("{{unsigned|4 June 2019|user:Ada}}", None),
        ("{{unsigned|[[User:Ada|Ada]]}}", None),
        (f"{NOTICE}[[User:Ada|Ada]] ([[User talk:Ada|talk]]) {TIME}</span></small>", WHEN),
        (f"{NOTICE}[[User:Ada|Ada]] ([[User talk:Ada|talk]]) </span></small>", None),
        (f"[[User:Ada|Ada]] {{{{undated|{TIME}}}}}", WHEN),
        (f"[[User:Ada|Ada {TIME}]]", WHEN),
        ("[[User:Ada|Ada]] 09:05, 4 June 2019\u200e (UTC)", WHEN),
        ("[[User:Ada|Ada]] 09:05, 2019 Jun 4", WHEN),
        ("--[[User:Ada|Ada]]", None),
        ("[[User:Ada|Ada]]<sub>[[Special:EmailUser/Ada|email]]</sub>", None),
        (f"--[[User:Ada|Ada]]\n</div> {TIME}", WHEN),
        (f"[[User:Ada|Ada]] {TIME} [[User:Bo|Bo]] 10:00, 5 June 2019 (UTC)", WHEN),
    ],
)
def test_signature_is_read_and_left_out_of_the_text(signature, time):
    (turn,) = turns(f"It ran until 1961. {signature}")
    assert (turn.author, turn.timestamp, turn.text) == ("Ada", time, "It ran until 1961.")


@pytest.mark.parametrize(
    "line",
    [
        f"As [[User:Bo|Bo]] said at {TIME}, it closed.",
        f"It was archived at {TIME}.",
        f"<!-- [[User:Bo|Bo]] {TIME} -->",
        f"<nowiki>[[User:Bo|Bo]] {TIME}</nowiki>",
        f"<pre>[[User:Bo|Bo]] {TIME}</pre>",
        f"{{{{tqb|No. [[User:Bo|Bo]] {TIME}}}}}",
        f"{{{{talkback|Bo|ts={TIME}}}}}",
        "Ask [[User:Bo|Bo]]",
        f'"It never ran. [[User:Bo|Bo]] {TIME}"',
        f"<q>It never ran. [[User:Bo|Bo]] {TIME}</q>",
        f"<CITE>[[User:Bo|Bo]] {TIME}</CITE>",
        f'<span class="x mw-notalk"><span>No.</span> [[User:Bo|Bo]] {TIME}</span>',
        f'{{| class="mw-notalk"\n| No. [[User:Bo|Bo]] {TIME}\n|}}',
        f"Sign like <code>[[User:Bo|Bo]] {TIME}</code>",
    ],
)
def test_not_a_signature(line):
    assert [turn.author for turn in turns("Look:", line, "So it is. ~Ada")] == ["Ada"]


def test_a_struck_turn_stays_its_writers():
    (turn,) = turns("<s>No. (~Ada)</s> <small>Struck: a sock puppet. ~Bo</small>")
    assert turn.author == "Ada"


def test_a_cited_time_does_not_take_the_place_of_the_signature():
    (turn,) = turns(f"As [[User:Bo|Bo]] said at {TIME}, it closed. ~Ada")
    assert (turn.author, turn.pings) == ("Ada", ("Bo",))


@pytest.mark.parametrize("tail", [" edited ~Bo", ", and seconded ~Bo", "; amended ~Bo"])
def test_of_two_signatures_the_one_after_the_sentence_counts(tail):
    assert [turn.author for turn in turns(f"It closed. ~Ada{tail}")] == ["Ada"]


@pytest.mark.parametrize("call", ["unsigned2|4 June 2019", "unsigned|June 4, 2019", "unsigned|9:05, 4 Jun"])
def test_a_date_is_never_the_name_in_an_unsigned_template(call):
    assert turns(f"Yes. {{{{{call}}}}}")[0].author is None
