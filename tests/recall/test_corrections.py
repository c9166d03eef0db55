from datetime import timedelta

ASKED, PUT_RIGHT = "What is my gym fee?", "no, it's 44 now"


def test_an_answer_that_was_put_right_stays_right_in_a_later_chat(memory, tell, now):
    tell("01-05 My gym fee is £38 a month.", "02-01 My rent is £700.")
    for text in (ASKED, PUT_RIGHT):
        memory.observe(text, at=now - timedelta(days=9), chat="fees")
    assert "44" in memory.ask("How much does my gym cost?", now).answer
    assert "700" in memory.ask("What is my rent?", now).answer


def test_a_private_chat_heeds_its_own_correction(tell, gather):
    tell("01-05 My gym fee is £38 a month.")
    [row] = gather("So what do I pay for the gym?", ASKED, PUT_RIGHT).rows
    assert "44" in row.text


def test_a_later_change_outdates_a_correction(memory, tell, now):
    for text in (ASKED, PUT_RIGHT):
        memory.observe(text, at=now - timedelta(days=90), chat="fees")
    tell("09-01 My gym fee is £50 a month now.")
    assert "50" in memory.ask(ASKED, now).answer


def test_a_correction_is_not_taken_for_the_answer_to_something_else(tell, gather):
    tell("01-05 My gym fee is £38 a month.")
    assert gather("What is my blood type?", ASKED, PUT_RIGHT).answer is None


def test_a_correction_just_made_is_shown_for_the_same_question_put_another_way(tell, gather):
    tell("01-05 My line manager is Freda.", "01-06 My rent is £700.")
    said = ("who's my line manager?", "no she left, it's Tunde these days")
    assert "Tunde" in gather("so who do I send my holiday form to", *said).rows[-1].text
    assert gather("how much is my rent?", *said).answer == "£700"
