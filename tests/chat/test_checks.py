from hypothesis import given
from hypothesis import strategies as st

from edge_assistant import Text
from edge_assistant.chat.checks import (
    first_sentence,
    with_known_names,
    with_known_numbers,
    with_known_spans,
    without_blanks,
    without_hazards,
)


def generated(*pieces):
    return [Text(piece, generated=True) for piece in pieces]


def shown(texts):
    return "".join(text.text for text in texts)


def test_a_made_up_number_is_never_shown():
    texts = generated("Your time", " was ", "5", "0", " minutes", ".")
    assert shown(with_known_numbers(texts, "I ran 10 km on 22 August.", "?")) == "Your time was ?"


def test_a_made_up_name_is_never_shown():
    told = "my kettle broke, it's the one dagny brought from portugal"
    texts = generated("The", " kettle", " from", " Dag", "ny", " is", " Portuguese", ", a", " Bod", "um", ".")
    assert shown(with_known_names(texts, told, "?")) == "The kettle from Dagny is Portuguese, a?"


def test_a_word_added_to_a_known_name_is_left_out():
    texts = generated("You work at", " Nine", "wells", " Hospital", " as a porter, with", " Dr", " Voss", ".")
    shown_text = shown(with_known_names(texts, "a porter at Ninewells with a Dr", "?"))
    assert shown_text == "You work at Ninewells as a porter, with?"


def test_a_told_number_may_be_spelt_another_way():
    texts = generated("You paid ", "1", ",", "2", "00", " for ", "4", "0", ".")
    assert shown(with_known_numbers(texts, "paid 1200 for forty chairs", "?")) == "You paid 1,200 for 40."


def test_a_number_that_code_worked_out_may_be_repeated():
    texts = [*generated("It is "), Text("365"), *generated(", yes 365")]
    assert shown(with_known_numbers(texts, "", "?")) == "It is 365, yes 365"


def test_a_reply_ends_before_any_of_a_sentence_that_suggests_a_hazard():
    texts = [
        Text("Avoid tahini.\n\n"),
        *generated("Try", " falafel", ".", " Serve", " with", " tahini", ".", " Enjoy."),
    ]
    assert shown(without_hazards(texts, lambda advice: "tahini" in advice, "!")) == "Avoid tahini.\n\nTry falafel.!"


def test_the_first_sentence_leaves_the_rest_unread():
    texts = iter(generated("You take", " warfarin", ".", " Try", " aspirin."))
    assert [shown(first_sentence(texts)), shown(texts)] == ["You take warfarin.", " Try aspirin."]


def test_only_a_line_that_is_a_blank_is_left_out():
    texts = generated("[", "Chorus]", "\n", "Yours,", "\n", "[", "Your", " Name", "]", "\n", "Flat 2")
    assert shown(without_blanks(texts)) == "[Chorus]\nYours,\nFlat 2"


@given(st.lists(st.text("ab1,.[]\n ", min_size=1, max_size=4)))
def test_nothing_else_is_lost_however_the_text_is_split(pieces):
    whole = "".join(pieces)
    assert shown(without_blanks(generated(*pieces))) == whole
    assert shown(with_known_numbers(generated(*pieces), whole, "?")) == whole
    assert shown(with_known_names(generated(*pieces), whole, "?")) == whole
    assert shown(without_hazards(generated(*pieces), lambda _: False, "?")) == whole


def test_a_span_must_have_been_told_even_if_its_number_was():
    told = "began on 12 May, and the paint needs three days"
    assert shown(with_known_spans(generated("It took", " 1", "2", " we", "eks", "."), told, "?")) == "It took?"
    assert shown(with_known_spans(generated("It needs", " 3", " days", "."), told, "?")) == "It needs 3 days."
