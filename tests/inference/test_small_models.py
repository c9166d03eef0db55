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
