"""Talk pages for the fuzzer: invented ones, and damaged pieces of real ones."""

NAMES = ("Ada", "Bo", "Tam", "Ines Varga", "192.0.2.7")
SENTENCES = (
    *("Is the 1961 timetable right?", "I agree.", "Thanks, Ada.", "'''Support''' per Bo.", "Why not?"),
    *('You wrote "the 1961 timetable".', "{{ping|Tam}} No.", "{{tq|Why not?}} Because.", "Done"),
    *("'''Oppose'''.", "Keep, as it is.", "P.S. It is not.", "https://example.org/trams"),
)
# Each of these may stand anywhere, closed or not.
PIECES = (
    *(
        "{{a|",
        "}}",
        "{{{",
        "}}}",
        "[[a|",
        "[[",
        "]]",
        "[",
        "]",
        "[http://example.org ",
        "{|",
        "|}",
        "|-",
        "|",
    ),
    *(
        "<!--",
        "-->",
        "<!-- c -->",
        "<nowiki>",
        "</nowiki>",
        "<nowiki/>",
        "<pre>",
        "</pre>",
        "<ref>",
        "</ref>",
    ),
    *(
        "<b>",
        "</b>",
        "<s>",
        "</s>",
        "<small>",
        "</small>",
        "<div>",
        "</div>",
        "<span ",
        "<",
        ">",
        "<br>",
        "<p>",
    ),
    *("<blockquote>", "</blockquote>", "{{tq|", "{{ping|", "{{u|Bo}}", "@", "''", "'''", '"', "&amp;", "&#"),
    *(
        "{{od}}",
        "{{od|:::}}",
        "(outdent)",
        "←",
        "{{ec}}",
        "{{pb}}",
        "{{atop}}",
        "{{abot}}",
        "{{cot}}",
        "{{cob}}",
    ),
    *("{{unsigned|Bo}}", "{{unsigned|", "{{undated|09:00, 4 June 2019 (UTC)}}", "09:00, 4 June 2019 (UTC)"),
    *("09:00, ", "99:99, 31 February 0000 (UTC)", "[[User:Ada|Ada]]", "[[User:", "[[User talk:Bo|talk]]"),
    *(
        "[[Category:Trams]]",
        "[[File:a.png|thumb|",
        "__TOC__",
        "----",
        "==",
        "== H ==",
        "=",
        ";",
        ":",
        "*",
        "#",
    ),
    *(" ", "\t", "\n", "\n\n", "\r", "\0", "\x7f", "\x85", "\xa0", "\u200e", "\u2028", "\ufeff", "\ufdd0"),
    *("İ", "字", "a", "1", ".", "?", "-", "(", ")", "_", "\\"),
)
BLOCKS = (
    *(
        "{|\n|-\n| a\n\n:b\n|}",
        "<pre>\n:a\n\n::b\n</pre>",
        "<nowiki>\n::a\n\n</nowiki>",
        "<!--\n:a\n\n*:b\n-->",
    ),
    *(
        "{{quote|a\n\nb}}",
        "{{cite\n|a=1\n\n|b=2\n}}",
        "<blockquote>\na\n\nb\n</blockquote>",
        "<div>\na\n</div>",
    ),
)
LONE_LINES = (
    *(
        "{{atop}}",
        "{{abot}}",
        "{{hat}}",
        "{{hab}}",
        "{{cot}}",
        "{{cob}}",
        "{{od}}",
        "----",
        ";Term",
        " boxed",
    ),
    *("== Trams ==", "=== Stops ===", "<!-- c -->", "[[Category:Trams]]", "{{done}}", ":", "::", "#", "*"),
    "<!-- Message sent by User:Bo@enwiki -->",
)


def invented(generator):
    lines, markers = ["== Trams =="] * (generator.random() < 0.9), ""
    pick, chance = generator.choice, lambda share: generator.random() < share
    alphabet = pick((":", ":", "::*", ":*#", "##:"))
    for _ in range(generator.randint(2, 14)):
        if chance(0.15):
            lines.append(pick(LONE_LINES))
        if chance(0.3):
            lines += [pick(("", "", " "))] * pick((1, 1, 2))
        markers = markers if chance(0.6) else markers[: generator.randint(0, len(markers))]
        markers = markers if chance(0.85) else "".join(pick(alphabet) for _ in markers)
        markers += "".join(pick(alphabet) for _ in range(pick((0, 1, 1, 1, 1, 1, 2, 4))))
        for paragraph in reversed(range(pick((1, 1, 1, 2, 3)))):
            own = markers if chance(0.8) else pick(("", markers + pick(":*#"), markers[:-1], " " + markers))
            words = pick(BLOCKS) if chance(0.08) else pick(("", " ")) + pick(SENTENCES)
            end = signature(generator) if not paragraph and chance(0.9) else pick(("", "", "\n"))
            lines.append(own + "{{od}}" * chance(0.03) + words + end)
    return "\n".join(lines) + pick(("\n", "\n", "", "\n\n"))


def signature(generator):
    name = generator.choice(NAMES)
    link, time = f" [[User:{name}|{name}]]", f" 09:{generator.randrange(20):02}, 4 June 2019 (UTC)"
    return generator.choice([link + time] * 12 + [link, time, f" {{{{unsigned|{name}}}}}"])


def excerpt(generator, text):
    lines = text.split("\n")
    start = generator.randrange(len(lines))
    return "\n".join(lines[start : start + 40])


def damaged(generator, text):
    for _ in range(generator.choice((0, 0, 1, 2, 4, 10))):
        at = generator.randint(0, len(text))
        if generator.random() < 0.6:  # Most that matters happens at the ends of a line.
            at = max(0, text.rfind("\n", 0, at) + generator.randrange(2))
        if generator.random() < 0.85:
            text = text[:at] + generator.choice(PIECES) + text[at:]
        else:
            text = text[:at] + text[at + generator.choice((1, 2, 40)) :]
    return text.replace("\n", "\r\n") if generator.random() < 0.05 else text
