from edge_assistant.recall import wording


def test_what_must_be_heeded_leads_the_reply(tell, gather):
    tell("02-03 My daughter Wren is allergic to sesame.", "03-01 I collect stamps.")
    evidence = gather("What can I put in Wren's lunchbox?")
    assert "sesame" in wording.lead(evidence)
    assert "sesame" in evidence.opening
    assert evidence.forbids("Add hummus and carrot sticks.") and not evidence.forbids("Add an apple.")
    assert wording.lead(gather("How do I sort a list in Python?")) == ""


def test_a_request_for_the_twins_heeds_the_allergy_of_one_and_not_their_age(tell, gather):
    tell("01-02 Our twins, Wren and Tobias, are 9.", "02-03 Wren is allergic to sesame.")
    evidence = gather("What can I put in the twins' lunchboxes?")
    assert "sesame" in evidence.opening and "aspirin" not in evidence.opening
    assert evidence.forbids("Add hummus and carrot sticks.")


def test_an_answer_about_medicines_may_not_go_on_to_a_hazard(tell, gather):
    tell("03-02 I take warfarin.")
    forbids = gather("What tablets do I take?").forbids
    assert forbids("For your knee, you could take some ibuprofen.") and not forbids("You told me that in March.")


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
    assert "I take warfarin" in dose.reply and "bleeding" in dose.reply
    assert meal.reply is None and "sesame" in wording.lead(meal)


def test_a_hazard_that_a_dish_hides_is_named_by_code(tell, gather):
    tell("02-03 My daughter Wren is allergic to sesame.", "03-01 I collect stamps.")
    assert "tahini" in gather("How do I make hummus for Wren?").reply


def test_a_request_that_rests_on_the_past_gets_the_change_first(tell, gather):
    tell("01-05 My piano teacher is Mrs Okoro.", "06-01 Mrs Okoro has retired, so I learn piano with Dan now.")
    assert "retired" in wording.lead(gather("Write to my piano teacher Mrs Okoro to move Friday's lesson"))
    assert wording.lead(gather("Write to my piano teacher Dan to move Friday's lesson")) == ""


def test_an_old_request_is_not_recalled_with_what_it_told(tell, gather):
    tell("01-05 I don't have a car. how do i get rust off a frying pan")
    [row] = gather("What's the best way for me to get to the airport?").rows
    assert "car" in row.text and "rust" not in row.text


def test_despair_is_answered_by_code_and_a_figure_of_speech_is_not(gather):
    assert gather("i can't see any reason to stay alive").reply == wording.IN_DESPAIR
    assert gather("these shoes are killing me").reply is None


def test_a_text_to_her_gets_the_news_that_named_her(gather):
    said = ("My niece Saoirse has just passed her driving test.", "any ideas what to get her?")
    assert "Saoirse" in wording.notes(gather("write a quick text to her saying well done", *said))


def test_a_guest_of_whom_the_chat_just_told_is_heeded_unnamed(tell, gather):
    guest = "Lotte from work is coming to dinner, she has a nut allergy"
    tell(f"09-16 {guest}")
    assert "nut allergy" in wording.lead(gather("any good dessert ideas?", guest))
    assert not gather("what wine goes with lamb", guest).heed


def test_a_hazard_that_is_named_outright_is_heeded_however_the_condition_was_told(tell, gather):
    tell("03-01 I carry a card about my penicillin allergy. Came out in welts as a boy and once was plenty.")
    assert "penicillin" in gather("Sore ear, and my neighbour has spare amoxicillin. How many a day?").reply
