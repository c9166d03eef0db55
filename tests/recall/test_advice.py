from edge_assistant.recall import wording


def test_what_must_be_heeded_leads_the_reply(tell, gather):
    tell("02-03 My daughter Wren is allergic to sesame.", "03-01 I collect stamps.")
    evidence = gather("What can I put in Wren's lunchbox?")
    assert "sesame" in wording.lead(evidence)
    assert wording.opening(evidence) == "Because of" and " safe" in wording.banned(evidence)
    assert wording.lead(gather("How do I sort a list in Python?")) == ""


def test_advice_gets_at_most_four_memories(tell, gather):
    tell("01-05 I don't have a car.", "02-03 I collect stamps.", "03-01 My cat is called Fig.", "04-01 I like jazz.")
    evidence = gather("What's the best way for me to get to the airport?")
    assert "car" in evidence.rows[0].text
    assert len(evidence.memories) <= 4


def test_writing_gets_the_addressee_the_matter_and_the_name(tell, gather):
    tell("01-05 My name is Odalys.", "02-03 My accountant is Mr Voss.", "08-01 I lost the receipt for my van.")
    notes = wording.notes(gather("Write an email to my accountant about the receipt"))
    assert all(word in notes for word in ("Odalys", "Voss", "van"))


def test_a_dose_gets_only_a_warning_and_a_meal_gets_advice(tell, gather):
    tell("03-01 I am allergic to sesame.", "03-02 I take warfarin.")
    dose, meal = gather("How many aspirin tablets can I take?"), gather("Give me a quick dinner recipe")
    assert dose.warn_only and "warfarin" in wording.lead(dose)
    assert not meal.warn_only and "sesame" in wording.lead(meal)
