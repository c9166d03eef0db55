from datetime import UTC, date, datetime, timedelta

import pytest

from edge_assistant import Memory
from edge_assistant.inference.exchange import recap
from edge_assistant.inference.phrasing import bare_verb, evidence
from edge_assistant.inference.summarizer import Summary
from edge_assistant.memory.lessons import same_fact

MAY = datetime(2026, 5, 12, 9, tzinfo=UTC)


def tell(memory, *chats):
    """Each chat's messages, with the chats days apart. Returns the current facts as one text."""
    for number, chat in enumerate(chats):
        for minute, message in enumerate(chat):
            memory.observe(message, at=MAY + timedelta(days=3 * number, minutes=minute), chat=number)
    return " | ".join(fact.text for fact in memory.facts())


def test_a_pronoun_is_resolved_within_its_chat(memory):
    facts = tell(memory, ["I work at a library."], ["My cousin Ivo is a welder.", "He works at a shipyard now."])
    assert "I work at a library" in facts
    assert "Ivo works at a shipyard" in facts


def test_a_pronoun_does_not_reach_into_another_chat(memory):
    assert "shipyard" not in tell(memory, ["My cousin Ivo is a welder."], ["He works at a shipyard now."])


def test_a_reply_between_the_turns_does_not_hide_who_is_meant(memory):
    memory.observe("My aunt Bruna is staying with us.", chat="one")
    memory.store.chats.add_message("one", "assistant", "How nice to have a visitor. Enjoy the time. " * 20, MAY)
    [fact] = memory.observe("She is allergic to kiwi.", chat="one")
    assert "Bruna" in fact.text
    assert fact.marks.heed


def test_a_correction_replaces_even_an_event(memory):
    facts = tell(memory, ["I paid the glazier 260 yesterday.", "sorry, I meant 620"])
    assert "620" in facts
    assert "260" not in facts
    assert memory.facts()[0].dates[0].first == date(2026, 5, 11)


def test_a_retraction_brings_back_what_the_fact_had_replaced(memory):
    assert tell(memory, ["I live in Leeds."], ["I live in Tartu now.", "scratch that"]) == "I live in Leeds."
    assert "(" not in "".join(entry.text for entry in memory.store.passages.fetch(range(99)))
    assert not memory.plan_relearn().new
    [withdrawn] = memory.learner.withdrawn(memory.messages(memory.chats()[0].id)[-1])
    assert "Tartu" in withdrawn


def test_events_never_replace_each_other(memory):
    tell(memory, *([f"I rowed {distance} km today."] for distance in (4, 6, 9)))
    assert len(memory.facts()) == 3


def test_an_update_keeps_the_details_and_the_month(memory):
    tell(memory, ["My scan is on 14 July at Ninewells."], ["My scan got moved to the 22nd."])
    [fact] = memory.facts()
    assert "Ninewells" in fact.text
    assert [period.first for period in fact.dates] == [date(2026, 7, 22)]


def test_another_language_replaces_nothing(memory):
    assert tell(memory, ["My name is Ruth."], ["Mijn dochter heet Saar."]) == "My name is Ruth."


def test_a_fact_that_the_message_does_not_bear_out_is_not_kept(memory, monkeypatch):
    summary = Summary({"I keep bees.": 0.9, "I am a wasp.": 0.3})
    monkeypatch.setattr(memory.models.summarizer, "summarize", lambda *_: summary)
    assert [fact.text for fact in memory.observe("I keep bees. Is that a wasp on the hive?")] == ["I keep bees."]


def test_a_wrong_clock_does_not_defeat_a_later_correction(memory):
    [misdated] = memory.observe("I live in Leeds.", at=datetime.now(UTC) + timedelta(days=4000))
    current = memory.add("I live in Tartu.")
    assert memory.facts() == [current]
    assert [fact.id for fact in memory.history(current.id)] == [misdated.id, current.id]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Lives in Derry", "I live in Derry."),
        ("User teaches geography", "I teach geography."),
        ("User's dog is called Fig", "My dog is called Fig."),
        ("I live in Derry", "I live in Derry"),
        ("Imogen lives in Perth", "Imogen lives in Perth"),
    ],
)
def test_a_line_about_the_user_becomes_first_person(memory, line, expected):
    assert memory.learner.first_person(line) == expected


def test_two_writers_cannot_leave_two_home_towns(memory, home, monkeypatch):
    memory.add("I live in Leeds.", at=MAY)
    reader, relate = memory.models.reader, memory.models.reader.relate

    def relate_while_another_writes(pairs):
        monkeypatch.setattr(reader, "relate", relate)
        with Memory.open(home, catch_up=False) as other:
            other.add("I live in Tartu.", at=MAY + timedelta(days=1))
        return relate(pairs)

    monkeypatch.setattr(reader, "relate", relate_while_another_writes)
    [latest] = memory.observe("I live in Porto.", at=MAY + timedelta(days=2))
    assert memory.facts() == [latest]
    assert len(memory.history(latest.id)) == 3


def test_a_dropped_fact_does_not_bar_the_same_of_someone_else():
    assert same_fact("Olek is a roofer.", "My brother Olek is a roofer.")
    assert not same_fact("I am pregnant.", "My sister is pregnant.")


def test_bare_verb():
    verbs = ["studies", "teaches", "goes", "uses", "plays", "dies", "fixes"]
    assert list(map(bare_verb, verbs)) == ["study", "teach", "go", "use", "play", "die", "fix"]


def test_a_recap_keeps_what_the_facts_leave_out():
    assert recap("Saw Ivo. he welds ships", ["My cousin welds ships."]) == "Saw Ivo. My cousin welds ships."


def test_evidence_is_the_sentence_and_the_one_before():
    filler = "The tide comes in twice a day. " * 10
    assert evidence(f"{filler}Ivo rang. He welds ships. {filler}", "He welds ships.") == "Ivo rang. He welds ships."


def test_a_wish_with_a_reason_stands_and_a_request_for_one_reply_does_not(memory):
    for text in ("skip the emojis, they annoy me", "explain compound interest like I'm half asleep"):
        memory.observe(text)
    assert ["emojis" in row.text for row in memory.recaller.standing().wishes] == [True]


def test_a_first_word_is_not_taken_for_the_users_name(memory):
    facts = memory.observe("mackerel going mad off the pier, came home with a bagful. can you smoke them whole")
    assert not any(fact.marks.name for fact in facts)
    assert [fact.text for fact in memory.observe("Priya here, first time using this")] == ["I am Priya."]


def test_an_appointment_is_not_taken_for_the_users_job(memory):
    facts = memory.observe("dentist on the 19th at 10:15, and ifes birthday is 2 February")
    assert not any(fact.marks.topic == "work" for fact in facts)
    assert "teacher" in memory.observe("teacher, 12 years now")[0].text.lower()


def test_a_new_date_goes_to_the_plan_that_is_named(memory):
    at = datetime(2026, 9, 1, tzinfo=UTC)
    for text in ("My eye test is on 19 September at 10:40.", "Mrs Lund wants her chair back by the 28th."):
        memory.observe(text, at=at, chat=1)
    listed = "This is what is planned:\n- " + "\n- ".join(due.line for due in memory.agenda(30, at))
    memory.observe("sorry the eye test got moved to the 21st, same time", listed, at=at, chat=1)
    assert [(due.date.day, "eye test" in due.text) for due in memory.agenda(30, at)] == [(21, True), (28, False)]


@pytest.mark.parametrize("text", ["My visa runs out on 2027-05-14.", "wait no the tiles were 435 not 345"])
def test_dates_and_amounts_are_no_secrets(memory, text):
    assert memory.learner.secrets.find(text) == []


def test_we_is_not_taken_for_someone_in_the_last_reply(memory):
    memory.observe("I'm married to Anjali, and we have a son Rohan who is 6 and has a severe egg allergy.", chat="a")
    said, reply = "We got married on 14 March 2015, so our anniversary is soon", "How's the egg allergy with Rohan?"
    assert "We got married on 14 March 2015." in [fact.text for fact in memory.observe(said, chat="a", previous=reply)]


def test_the_negations_of_two_clauses_are_not_joined(memory):
    facts = [fact.text for fact in memory.observe("i dont like mushrooms, never suggest them")]
    assert facts and not any("don't" in fact and "never" in fact for fact in facts)
