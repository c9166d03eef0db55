import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_assistant.errors import ModelError
from edge_assistant.inference import shipped
from edge_assistant.inference.exchange import readings
from edge_assistant.inference.phrasing import Written, drops_negation
from edge_assistant.inference.words import split_words, windows


@given(st.text(), st.integers(1, 9))
def test_words_and_windows_lose_nothing(text, size):
    words = split_words(text)
    assert all(text[word.start : word.end] == word.text for word in words)
    assert "".join("".join(word.text for word in words).split()) == "".join(text.split())
    assert [word for window in windows(words, size) for word in window] == words


@given(st.text(max_size=80), st.none() | st.text(max_size=30))
def test_the_summarizer_takes_any_text(specialists, message, previous):
    assert all(len(fact.split()) <= 30 for fact in specialists.summarizer.summarize(message, previous).facts)


@pytest.mark.parametrize("name", ["Siobhán O'Dwyer-Łuk", "王小明", "McAllister"])
def test_names_are_copied_as_typed(specialists, name):
    [fact] = specialists.summarizer.summarize(f"My landlord is called {name}.").facts
    assert name in fact


def test_a_fact_at_the_end_of_a_long_message_is_found(specialists):
    filler = "The tide comes in twice a day, and the height varies with the moon. " * 150
    assert "Ullapool" in " ".join(specialists.summarizer.summarize(f"{filler}\nBy the way, I live in Ullapool.").facts)


def test_a_vector_does_not_depend_on_its_batch(specialists):
    texts = ["I keep bees on the roof of the flat.", "I keep two hens in the back garden, too.", "hi"]
    alone = np.concatenate([specialists.encoder.passages([text]) for text in texts])
    assert np.sum(alone * specialists.encoder.passages(texts), -1).min() > 0.999


def test_a_damaged_model_file_is_named(tmp_path, monkeypatch):
    shutil.copy(shipped.SHIPPED / "manifest.json", tmp_path)
    (tmp_path / "encoder").mkdir()
    (tmp_path / "encoder/encoder.onnx").write_bytes(b"junk")
    monkeypatch.setattr(shipped, "SHIPPED", tmp_path)
    with pytest.raises(ModelError, match=r"encoder\.onnx is missing or damaged"):
        shipped.shipped_model("encoder")


def test_a_fact_that_loses_a_negation_is_caught():
    reading = next(readings(None, "cant swim at all"))
    assert drops_negation([Written("i", None), Written("swim", 1)], reading)
    assert not drops_negation([Written("i", None), Written("can't", None), Written("swim", 1)], reading)


@given(st.text(max_size=300), st.none() | st.text(max_size=60))
def test_the_router_takes_any_text(specialists, text, previous):
    route = specialists.router.route(text, previous)
    assert sum(route.asks.values()) == pytest.approx(1, abs=1e-3)
    assert all(subject and subject in text for subject in route.subjects)
    edges = [edge for span in specialists.router.secrets(text, previous) for edge in span]
    assert edges == sorted(set(edges))
    assert all(0 <= edge <= len(text) for edge in edges)


@pytest.mark.parametrize(
    ("message", "ask"),
    [
        ("how do I get limescale out of my iron?", "none"),
        ("I keep forgetting to water the ferns", "none"),
        ("what is my optician called?", "fact"),
        ("how much have I spent on the greenhouse?", "total"),
        ("please forget that I keep ferrets", "forget"),
    ],
)
def test_the_router_tells_what_is_asked(specialists, message, ask):
    assert specialists.router.route(message).ask == ask


def test_subjects_are_copied_as_typed(specialists):
    route = specialists.router.route("which came first, the Łódź trip or Zoë's graduation?")
    assert route.subjects == ["the Łódź trip", "Zoë's graduation"]


def test_a_long_message_is_routed_by_its_ends(specialists):
    filler = "The tide comes in twice a day, and the height varies with the moon. " * 3000
    assert specialists.router.route(f"Summarise this for me. {filler}").ask == "none"


def test_a_secret_is_found_wherever_it_lies_in_a_long_text(specialists):
    filler = "The tide comes in twice a day, and the height varies with the moon. "
    for before in range(4, 10):
        text = f"{filler * before}My email password is Quince!482. {filler * 8}"
        assert [text[start:end] for start, end in specialists.router.secrets(text)] == ["Quince!482"]


def test_the_previous_turn_can_make_a_value_secret(specialists):
    assert specialists.router.secrets("It's Bramley52.", "Let me give you my laptop password.") == [(5, 14)]
    assert specialists.router.secrets("It's Bramley.", "Let me tell you my dog's name.") == []


def test_facts_are_marked(specialists):
    allergy, plan = specialists.router.marks(["My nephew Ivo is allergic to lentils.", "I fly to Riga next Friday."])
    assert (allergy.kind, allergy.about, allergy.heed, allergy.light) == ("state", "My nephew Ivo", True, False)
    assert (plan.kind, plan.about, plan.heed) == ("plan", "", False)


def test_a_row_is_tallied_with_its_amount(specialists):
    rows = ["Paid £46 for 3 new panes for the greenhouse.", "My aunt spent £300 on her conservatory."]
    paid, other = specialists.reader.tally("how much have I spent on the greenhouse?", rows)
    assert paid.counts > 0.5 > other.counts
    assert paid.amount == "£46"


def test_the_reader_judges_by_meaning_and_person(specialists):
    reader = specialists.reader
    told, other = reader.reveals("I play the tuba.", ["I play tuba in a brass band.", "My uncle plays the piano."])
    assert told > 0.5 > other
    own, other = reader.bears("a cake for my son?", ["My son is allergic to eggs.", "My dog has arthritis."])
    assert own > 0.5 > other
    said = "The tide comes in twice a day. " * 40 + "My cousin Ivo is a roofer."
    true, false = reader.supports([(said, "My cousin Ivo is a roofer."), (said, "I am a roofer.")])
    assert true > 0.5 > false
