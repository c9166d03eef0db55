import pytest

from edge_assistant.recall import wording


@pytest.fixture
def corrected(tell):
    tell("03-01 The roofer charged me £260 to mend the gutter.", "03-01 The skip cost £90.")
    tell("03-02 oops it was 230 not 260, I misread it")


def test_a_letter_and_an_answer_get_the_corrected_amount(corrected, memory, gather, now):
    notes = wording.notes(gather("Write an email to my insurer about the gutter"))
    assert "£230 to mend" in notes and "£260" not in notes
    assert "230" in memory.ask("What did the roofer charge?", now).answer
    assert "90" in memory.ask("What did the skip cost?", now).answer


def test_a_total_shows_the_correction_and_is_worked_out_again_after_it(tell, gather):
    asked, put_right = "What have I spent at the vet?", "no hang on that was 170 not 150"
    tell("03-01 Paid £80 for the dog's jabs at the vet.", "04-01 The vet charged £150 for the dog's teeth.")
    tell(f"04-02 {put_right}")
    again = gather("so what's the total now", asked, put_right)
    assert again.answer == "£250"
    assert put_right in [row.text for row in again.rows]


def test_a_much_later_correction_is_about_something_else(tell, gather):
    tell("03-01 The roofer charged me £260 to mend the gutter.", "06-02 oops it was 230 not 260, I misread it")
    assert not any(row.amended for row in gather("What did the roofer charge?").rows)
