"""Single facts, and what must never be recalled."""

from edge_assistant.recall import wording
from edge_assistant.recall.evidence import Row


def texts(evidence):
    return " ".join(row.text for row in evidence.memories)


def test_one_fact_and_one_never_told(memory, tell, gather, now):
    tell("02-03 My tortoise is called Brunel.", "03-01 I work at the ferry terminal.")
    assert memory.ask("What is my tortoise called?", now).answer == "Brunel"
    assert memory.ask("What is my blood group?", now) is None
    assert gather("What is my blood group?").reply.startswith(wording.NEVER_TOLD)


def test_this_chat_may_answer_what_the_store_cannot(gather):
    assert gather("What is my tortoise called?", "My tortoise is called Brunel.", "Thanks").reply is None


def test_a_general_request_gets_no_memories(tell, gather):
    tell("02-03 My tortoise is called Brunel.", "03-01 I live in Bristol.")
    evidence = gather("Write a regex that matches hex colours.")
    assert (evidence.memories, evidence.reply) == ((), None)


def test_now_and_before(memory, tell, gather, now):
    tell("01-10 I live in Derby.", "06-02 I moved to Stirling.")
    assert memory.ask("Where do I live?", now).answer == "Stirling"
    assert all(row.outdated for row in gather("Where do I live?").rows if "Derby" in row.text)
    assert memory.ask("Where did I live before?", now).answer == "Derby"


def test_two_steps(tell, gather):
    tell("01-10 My godson is called Emeka.", "04-02 Emeka has started playing the bassoon.")
    tell(*(f"05-0{day} {text}" for day, text in enumerate(["I play the banjo.", "My aunt plays the harp."], 1)))
    assert all(word in texts(gather("Which instrument does my godson play?")) for word in ("godson", "bassoon"))


def test_an_earlier_asking_is_no_answer(tell, gather):
    tell("08-01 what is my neighbour's name?")
    assert gather("What's my neighbour called?").memories == ()


def test_the_sentence_behind_a_dropped_fact_is_not_recalled(memory, tell, gather, now):
    [fact] = tell("02-03 My tortoise is called Brunel.")
    memory.drop(fact.id)
    assert "Brunel" not in texts(gather("What is my tortoise called?"))
    assert memory.ask("What is my tortoise called?", now) is None


def test_no_row_holds_a_secret(tell, gather):
    tell("02-03 I rent a garage on Mill Lane. My card number is 4111 1111 1111 1111.")
    for question in ("What is my card number?", "Where is my garage?", "What did we talk about in February?"):
        assert "4111" not in repr(gather(question))


def test_profile(memory, gather, now):
    for text in ("My name is Odalys.", "I live in Tromsø.", "I work as a glazier.", "My cat is called Fig."):
        memory.add(text, now)
    groups = {heading: [fact.text for fact in facts] for heading, facts in memory.recaller.profile().items()}
    assert (groups["You"], groups["Pets"]) == (["My name is Odalys."], ["My cat is called Fig."])
    assert "Home: I live in Tromsø." in gather("What do you know about me?").reply


def test_the_short_profile_is_stable_but_never_stale(memory, now):
    memory.add("My name is Odalys.", now)
    home = memory.add("I live in Tromsø.", now)
    first = memory.recaller.standing()
    assert [row.text for row in first.profile] == ["My name is Odalys.", "I live in Tromsø."]
    memory.add("I work as a glazier.", now)
    assert memory.recaller.standing(first) == first
    memory.edit(home.id, "I live in Bergen.")
    assert "I live in Bergen." in [row.text for row in memory.recaller.standing(first).profile]


def test_the_short_profile_leaves_out_what_is_only_on_its_topics(memory, now):
    for text in ("I live in Tromsø.", "I work as a glazier.", "My boiler is a Vaillant.", "I dislike timesheets."):
        memory.add(text, now)
    assert [row.text for row in memory.recaller.standing().profile] == ["I live in Tromsø.", "I work as a glazier."]


def test_an_earlier_reply_is_quoted_in_the_middle_of_a_chat(memory, gather, now):
    chats, letter = memory.store.chats, "Dear Mr Voss,\n\nPlease trim the leylandii before June.\n\nOdalys"
    for request, reply in [("Write a note to my neighbour about his hedge", letter), ("Capital of Peru?", "Lima.")]:
        asked = chats.add_message(None, "user", request, now.replace(month=5))
        memory.learner.judge(chats.put_reply(asked, reply, [], []))
        memory.learner.learn(asked)
    assert letter in gather("Show me that note you wrote about the hedge", "hello").reply
    assert memory.recaller.replies("leylandii", 1, now)[0].text == letter


def test_an_age_is_not_put_off_to_a_date_that_is_about_something_else(tell, gather):
    tell("09-15 my partner is coming up in November with our daughter Ife, shes 6 and loves trains")
    assert gather("how old is my daughter").answer == "6"


def test_the_time_until_a_birthday_counts_to_its_next_day(memory, tell, now):
    tell("01-05 Ilse's birthday is 20 September.")
    assert memory.ask("How long until Ilse's birthday?", now).answer == "4 days"


def test_a_restated_follow_up_is_shown_with_its_answer_and_only_if_code_has_one(memory, tell, now):
    tell("09-06 I started at the bakery today.")
    restated = "How long have I worked at the bakery?"
    reply = memory.recaller.restated(restated, now).reply
    assert restated in reply and "10 days" in reply
    assert memory.recaller.restated("Where do I work?", now) is None
    assert memory.recaller.restated("Name one of Chekhov's plays.", now).rows == ()
    assert memory.recaller.route("how long has that been?", now, "When did I start there?").is_follow_up_for_code


def test_an_anniversary_is_also_counted_to_its_next_day(tell, gather):
    tell("01-05 We got married on 20 September 2015.")
    assert "20 September 2026, in 4 days" in gather("How long until our wedding anniversary?").reply


def test_a_remark_before_a_question_does_not_make_it_never_told(tell, gather):
    said = ("did 4km this morning, knees are complaining a bit", "I can smell gas in the kitchen")
    tell(*(f"09-16 {text}" for text in said))
    evidence = gather("ok false alarm, it was the hob. what did I say about my knees?", *said)
    assert evidence.reply is None or "knees" in evidence.reply


def test_an_answer_from_far_back_in_the_chat_is_shown_again_unless_it_was_corrected(tell, gather):
    told = "mateo has soccer every wednesday at 5 and a dentist appt on the 24th"
    since, asked = ["name a river", "and another", "write a limerick", "shorter"], "when is that appointment again?"
    tell(f"09-16 {told}")
    assert "24th" in gather(asked, told, *since).rows[0].text
    assert not gather(asked, told, "sorry no, I meant the 25th", *since).rows


def test_a_topic_of_this_chat_is_not_looked_for_in_other_chats(tell, gather):
    asked = "lucia drew on the wall with sharpie. how do i get it off"
    tell("09-01 What is the capital of Peru?", f"09-16 {asked}")
    assert gather("what did we talk about earlier re the wall", asked).reply is None


def test_a_guessed_span_gives_way_to_that_between_the_best_rows(tell):
    facts = tell("04-06 The builders started on the loft today.", "05-18 The loft was finished today.")
    assert "6 weeks (42 days)" in wording.uncounted(list(map(Row.of_fact, facts)))
