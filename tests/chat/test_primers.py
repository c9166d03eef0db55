from datetime import UTC, date, datetime

import numpy as np

from edge_assistant.chat.calculator import work_out
from edge_assistant.chat.primers import LANGUAGE, SUM
from edge_assistant.chat.prompt import Exchange, sum_in, worked_out


def test_an_aside_leaves_the_chats_cache_as_it_was(assistant):
    list(assistant.new_chat().send("Name one fruit."))
    generator = assistant.writer.load().result()
    before = generator.phrase(0, len(generator.tokens))
    answer = "".join(assistant.writer.aside(SUM, "9 miles in km", {}))
    after = assistant.writer.load().result().phrase(0, len(generator.tokens))
    assert "9" in answer
    assert after.tokens == before.tokens
    assert np.array_equal(after.cache, before.cache)


def test_a_text_too_long_for_an_aside_gets_no_answer(assistant):
    assert not "".join(assistant.writer.aside(LANGUAGE, "palabra " * 2000, {}))


def test_a_sum_shows_its_working_and_its_examples_stay_out_of_the_chat(assistant):
    reply = "".join(assistant.new_chat().send("what is 14 times 23"))
    generator = assistant.writer.load().result()
    expression, result = reply.partition("Worked out: `")[2].split("` = ")
    assert work_out(expression, date(2026, 5, 12)) == result
    assert not any(example in generator.decode(generator.tokens) for example in SUM.examples)


def test_the_sum_of_an_earlier_reply_is_found_again():
    assert sum_in(Exchange("and 3?", worked_out("3 * (1 + 2)", "9") + " Nine.")) == "3 * (1 + 2)"
    assert sum_in(Exchange("hello", "Hello.")) is None


def test_another_script_is_another_language_unless_it_is_only_quoted(memory):
    now = datetime(2026, 5, 12, tzinfo=UTC)
    assert "foreign" in memory.recaller.route("明天会下雨吗", now).flags
    assert "foreign" not in memory.recaller.route("What does 明天会下雨吗 mean?", now).flags
