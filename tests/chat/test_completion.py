import pytest

from edge_assistant.chat.completion import completed


@pytest.mark.parametrize(
    ("typed", "guessed"),
    [
        ("Who is my chirop", "Who is my chiropodist"),
        ("Who is my chiropodist", "Who is my chiropodist"),
        ("What is the govern", "What is the government"),
        ("Where is the", "Where is the"),
        ("Who is my chirop ", "Who is my chirop "),
        ('Say "zzqx', 'Say "zzqx'),
    ],
)
def test_the_last_word_is_ended_from_the_store_or_from_common_text(memory, typed, guessed):
    memory.observe("My chiropodist is Mr Adeyemi.")
    assert completed(typed, memory) == guessed
