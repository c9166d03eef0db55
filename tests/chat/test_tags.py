from hypothesis import given
from hypothesis import strategies as st

from edge_assistant.chat.tags import HINT, Untagged


def pieces(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]


@given(st.text("ab <>/h", max_size=30), st.integers(1, 7))
def test_text_passes_whole_up_to_the_first_tag_however_it_is_split(text, size):
    plain, tagged = Untagged(pieces(text, size)), Untagged(pieces(f"{text}{HINT}Be brief.<calc>", size))
    assert ("".join(plain), plain.tag) == (text, None)
    assert ("".join(tagged), tagged.tag) == (text, HINT)
