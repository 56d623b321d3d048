"""Moves. `{3: 0}` tells the scorer that the fourth turn answers the first."""

import pytest
from support.talk import Told, mend, page, short

from threadrec.errors import ThreadrecError
from threadrec.indent.findings import RULES, Options
from threadrec.indent.repair import repair
from threadrec.wikitext.language import load_language

CHAIN = ["a ~Ada", ":b ~Bo", "::c ~Tam", ":::d ~Elm"]


def chain(length):
    return [f"{':' * depth}x ~Ada" for depth in range(length)]


def test_a_turn_moves_with_its_lines_its_last_marker_and_its_replies():
    lines = ["a ~Ada", ":b ~Bo", "::c:", "::* item", "::end ~Tam", "::*d ~Elm"]
    moved = ["a ~Ada", ":b ~Bo", ":c:", ":* item", ":end ~Tam", ":*d ~Elm"]
    assert mend(lines, {2: 0}) == (moved, [("wrong-parent", 4, True)])


def test_the_finding_says_who_answers_whom_and_why():
    (finding,) = repair(page(*CHAIN), Told({3: 0})).findings
    assert str(finding) == "5: wrong-parent 90%: Elm answers Ada (line 2), not Tam (line 4): was told so"


def test_paragraphs_from_the_margin_join_the_list():
    lines = ["a ~Ada", "*b ~Bo", "", "c", "", "d ~Tam"]
    assert mend(lines, {2: 1}) == (["a ~Ada", "*b ~Bo", "*:c", "*:d ~Tam"], [("wrong-parent", 5, True)])


def test_paragraphs_that_come_to_the_margin_stay_apart():
    mended, _ = mend(["a ~Ada", ": b", ": c ~Bo", "d ~Tam"], {1: None})
    assert mended == ["a ~Ada", "", "b", "", "c ~Bo", "", "d ~Tam"]


def test_a_likely_parent_is_only_flagged():
    assert mend(CHAIN, {3: (0, 0.6)}) == (CHAIN, [("wrong-parent", 5, False)])
    assert mend(CHAIN, {3: (0, 0.4)}) == (CHAIN, [])
    assert mend(CHAIN, {3: (0, 0.4)}, min_confidence=0)[0][-1] == ":d ~Elm"


def test_a_move_that_would_close_a_later_turns_parent_is_out_of_place():
    lines = ["a ~Ada", ":b ~Bo", "::c ~Tam", "::d ~Elm"]
    assert mend(lines, {2: 0}) == (lines, [("out-of-place", 4, False)])
    assert mend(lines, {2: 0, 3: 0})[0] == ["a ~Ada", ":b ~Bo", ":c ~Tam", ":d ~Elm"]


def test_a_parent_in_a_closed_subthread_is_out_of_place():
    lines = ["a ~Ada", ":b ~Bo", ":c ~Tam", "::d ~Elm"]
    assert mend(lines, {3: 1}) == (lines, [("out-of-place", 5, False)])


def test_going_back_to_the_margin_below_a_deep_chain_gets_an_outdent():
    mended, _ = mend([*chain(6), "y ~Bo", ":z ~Tam"], {6: 5})
    assert mended == [*chain(6), "{{od|5}}y ~Bo", ":z ~Tam"]


def test_other_languages_get_flags_and_no_template():
    text, german = page(*chain(6), "y ~Bo"), load_language("de")
    flagged = repair(text, Told({6: 5}), language=german)
    assert (flagged.text, [finding.fixed for finding in flagged.findings]) == (text, [False])
    assert short(repair(text, Told({6: 5}), Options(min_confidence=0.8), german).text)[-1] == "::::::y ~Bo"


@pytest.mark.parametrize("last", ["{{od}}d ~Elm", "#d ~Elm", ":::never signed"])
def test_outdents_votes_and_unsigned_turns_get_no_new_parent(last):
    lines = [*CHAIN[:3], last]
    assert mend(lines, {3: 1}) == (lines, [])


@pytest.mark.parametrize(
    "turn", [["c", "{|", "|x", "|}", "d ~Tam"], ["c <pre>x", "y</pre> ~Tam"], [" c ~Tam"]]
)
def test_a_turn_that_markers_would_break_is_flagged_with_the_reason(turn):
    text = page("a ~Ada", ":b ~Bo", *turn)
    result = repair(text, Told({2: 1}))
    (finding,) = result.findings
    assert (result.text, finding.fixed) == (text, False)
    assert "a marker would break" in finding.message


def test_a_move_may_mend_the_count_only_under_vote_numbering():
    lines = ["a ~Ada", "#b ~Bo", ":c ~Tam", "#d ~Elm"]
    mended, findings = mend(lines, {2: 1})
    assert mended[2] == "#:c ~Tam"
    assert sorted(findings) == [("vote-numbering", 4, True), ("wrong-parent", 4, True)]
    assert mend(lines, {2: 1}, rules=frozenset(RULES) - {"vote-numbering"})[0] == lines


def test_a_thread_that_never_settles_keeps_its_written_parents():
    class Contrary(Told):
        def belief(self, thread, turn):
            written = thread.turns[turn].written_parent
            return (1 - written, 0.9) if turn == 2 else (written, 1.0)

    result = repair(page("a ~Ada", ":b ~Bo", "", "::c ~Tam"), Contrary({}))
    assert short(result.text) == ["a ~Ada", ":b ~Bo", "::c ~Tam"]
    assert repair(result.text, Contrary({})).text == result.text


def test_an_editor_accepts_some_parents_and_chooses_others():
    text, scorer = page(*CHAIN), Told({2: (0, 0.6), 3: 0})
    ids = [turn.id for turn in repair(text, None).threads[0].turns]

    def result(**options):
        return short(repair(text, scorer, Options(**options)).text)[2:]

    assert result(accept=frozenset()) == ["::c ~Tam", ":::d ~Elm"]
    assert result(accept=frozenset(ids[2:3])) == [":c ~Tam", "::d ~Elm"]
    assert result(accept=frozenset(), parents={ids[3]: ids[1]}) == ["::c ~Tam", "::d ~Elm"]
    with pytest.raises(ThreadrecError, match=ids[1]):
        result(accept=frozenset(ids[1:2]))
    with pytest.raises(ThreadrecError, match="not above it"):
        result(parents={ids[1]: ids[3]})


def test_a_struck_vote_stays_in_its_list():
    lines = ["a ~Ada", "#b ~Bo", "#:<s>c ~Tam</s>"]
    assert mend(lines, {2: 0}) == (lines, [("wrong-parent", 4, False)])


def test_a_tag_that_spans_two_lines_is_not_cut_short():
    lines = ["a ~Ada", ":b ~Bo", "<del>Old.", "Older.</del> New. ~Tam"]
    assert mend(lines, {2: 1}) == (lines, [("wrong-parent", 4, False)])


def test_the_obstacle_says_which_turn_is_closed():
    text = page("a ~Ada", ":b ~Bo", ":c ~Tam", "{{hat}}", "::d ~Elm", "{{hab}}")
    (finding,) = repair(text, Told({2: 1})).findings
    assert finding.message.endswith("the turn below it cannot move: it is in a closed discussion")


@pytest.mark.parametrize("turn", [["<!-- note --> preformatted ~Tam"], [":c <pre>x", ":y</pre> ~Tam"]])
def test_preformatted_text_is_shown_as_before(turn):
    lines = ["a ~Ada", ":b ~Bo", *turn]
    assert mend(lines, {2: 1}) == (lines, [("wrong-parent", 4, False)])


def test_an_outdent_leaves_preformatted_lines_as_they_are():
    assert mend([*chain(6), "y", " code", "z ~Bo"], {6: 5})[0][6:] == ["{{od|5}}y", " code", "z ~Bo"]
    lines = [*chain(6), " code ~Bo"]
    assert mend(lines, {6: 5}) == (lines, [("wrong-parent", 8, False)])


@pytest.mark.parametrize(("acceptability", "findings"), [(0.1, [True]), (0.3, [False]), (0.5, [])])
def test_a_turn_moves_or_is_flagged_only_if_its_written_parent_is_probably_wrong(acceptability, findings):
    scorer = Told({3: (0, 0.9)}, acceptability={3: acceptability})
    assert [finding.fixed for finding in repair(page(*CHAIN), scorer).findings] == findings


def test_a_writers_turns_side_by_side_stay_and_count_as_one():
    lines = ["a ~Ada", ":b ~Bo", ":c ~Bo", "::d ~Tam"]
    assert mend(lines, {2: 1, 3: 1}) == mend(lines, {2: 1, 3: 1}, min_confidence=0) == (lines, [])


def test_an_unsigned_list_is_answered_by_no_one():
    lines = ["* one source", "* another", "----", ":a ~Ada"]
    assert mend(lines, {1: 0}) == (lines, [])
