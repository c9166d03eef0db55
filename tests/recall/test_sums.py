"""What code works out from several rows."""

import pytest

VET = (
    "02-03 Paid the vet £60 for Fig's jabs.",
    "04-11 The vet charged me £145 to clean Fig's teeth.",
    "05-02 My sister paid £900 at her vet.",
    "06-20 I bought a kettle for £30.",
    "08-09 Another vet bill today, £35 for worming tablets.",
)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How much have I spent at the vet in total?", "£240"),
        ("How much have I spent at the vet since March?", "£180"),
        ("What was my average vet bill?", "£80"),
        ("What was my biggest vet bill?", "£145"),
    ],
)
def test_amounts(memory, tell, gather, now, question, answer):
    tell(*VET)
    assert answer in memory.ask(question, now).answer
    assert answer in gather(question).reply


def test_currencies_stay_apart(memory, tell, now):
    tell("02-03 I paid £20 for a taxi.", "03-04 I paid €35 for a taxi.", "04-05 I paid £15 for a taxi.")
    assert memory.ask("How much have I spent on taxis altogether?", now).answer == "£35 and €35"


def test_a_list_has_every_row_and_each_thing_once(memory, tell, now):
    countries = ["Latvia", "Peru", "Ghana", "Nepal", "Malta"]
    tell(*(f"0{month}-03 I just got back from a trip to {name}." for month, name in enumerate(countries, 1)))
    tell("07-01 I loved my trip to Peru.", "08-01 I'd like to go to Japan one day.")
    found = memory.ask("Which countries have I visited?", now)
    assert found.answer == "Latvia, Peru, Ghana, Nepal and Malta"


def test_one_event_told_twice_counts_once(memory, tell, now):
    tell("03-02 I went bouldering today.", "03-03 I went bouldering yesterday.", "06-09 I went bouldering today.")
    assert memory.ask("How many times have I been bouldering?", now).answer == "2"


def test_time(memory, tell, now):
    tell("03-02 I adopted a tortoise today.", "05-12 I passed my driving test yesterday.")
    assert memory.ask("How many days ago did I pass my driving test?", now).answer == "128 days"
    between = "How many weeks passed between adopting the tortoise and passing my driving test?"
    assert memory.ask(between, now).answer == "10 weeks (70 days)"
    assert "tortoise" in memory.ask("Which came first, passing my driving test or adopting the tortoise?", now).answer
    assert "driving test" in memory.ask("What did I do in May?", now).answer


def test_an_age_is_brought_up_to_date(memory, now):
    memory.add("My nephew Ravi is 7 years old.", now.replace(year=2023))
    assert memory.ask("How old is Ravi now?", now).answer == "10"


def test_a_later_count_of_the_same_things_is_not_added_to_the_earlier(tell, gather):
    tell("03-01 I've taken my tent on three trips so far.", "08-01 I've now taken my tent on five trips.")
    evidence = gather("How many trips have I taken my tent on?")
    assert "8" not in (evidence.reply or "")
    assert any("five" in row.text for row in evidence.rows)


def test_two_things_told_in_one_message_are_both_listed(tell, gather):
    tell("03-01 I finished Persuasion on the bus. I also read Beloved.", "04-01 I collect stamps.")
    assert all(title in gather("Which books have I read?").reply for title in ("Persuasion", "Beloved"))


def test_an_amount_that_was_put_right_is_added_once_at_its_new_value(tell, gather):
    tell("03-01 Paid £80 for the dog's jabs at the vet.", "04-01 The vet charged £150 for the dog's teeth.")
    tell("04-02 no hang on the teeth were 170 not 150")
    assert gather("What have I spent at the vet?").answer == "£250"


def test_a_second_amount_in_one_sentence_is_not_passed_over(tell, gather):
    tell("03-01 paid £90 for the car's tyres and £25 for balancing", "04-01 The car's service cost me £200.")
    assert "£315" in gather("How much have I spent on the car in total?").reply


def test_a_total_is_worked_out_again_after_more_is_told(tell, gather):
    more = "Paid the vet another £40 for Fig's eye drops."
    tell(*VET, f"09-16 {more}")
    assert "£280" in gather("so what's the total now", "How much have I spent at the vet in total?", more).reply


def test_an_age_that_was_just_told_is_not_doubted(memory, now):
    memory.add("My nephew Ravi turned 7 in June.", now)
    assert memory.ask("How old is Ravi?", now).answer == "7"


def test_two_amounts_in_the_only_row_are_added_by_code(tell, gather):
    tell("09-14 Started jogging again. did 3.2km on Saturday and 4km this morning, knees are complaining a bit")
    assert "7.2 km" in gather("How far have I run so far?").reply
