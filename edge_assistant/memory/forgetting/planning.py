"""Works out an erasure: from what the user named, to every text that states it, came from it or repeats it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from edge_assistant.memory.forgetting import wording
from edge_assistant.memory.forgetting.candidates import Concordance, near_in_meaning
from edge_assistant.memory.forgetting.erasure import Erasure
from edge_assistant.memory.forgetting.findings import Findings
from edge_assistant.memory.forgetting.judge import Target
from edge_assistant.memory.forgetting.rule import DOUBT, READ_WHOLE, Finding, Rule, Tie
from edge_assistant.memory.secrets import places
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.erasures import Erasures, Text
from edge_assistant.storage.records import Fact, Message, overlap
from edge_assistant.storage.store import Store

_DEPTH, _LEAST_DEPTH, _ALL_DEPTHS = 30, 4, 90  # Candidates read at a time, for one target and for all of them.
_TURNS_IN_VIEW = 16  # How long a reply may still repeat a message of its own chat.
_REPLIES_READ_WHOLE = 12  # For each target. Of more replies, only the sentences that share a word are judged.
_TOPIC_FACTS = 6  # A topic's surest facts are looked for too, since they hold its names.
_ANSWER_WORDS = 4
_LONGEST_SECRET = 500  # Characters. A longer span is a whole message that was hidden.


class Planner:
    """Makes one plan. Without models it follows only ties and the very words."""

    def __init__(self, store: Store, models: Specialists | None) -> None:
        self._store, self._models, self._stored = store, models, Erasures(store.db)
        self._rule = Rule(models, passages=store.passages)
        self._found = Findings(store, self._rule)
        self._targets: list[Target] = []
        self._followed: dict[int, Fact] = {}
        self._is_about_a_subject = True  # Otherwise about some messages, whatever they say.

    def fact(self, fact_id: int) -> Erasure:
        versions = self._store.facts.history(fact_id)
        self._found.take_whole(map(Text.of, versions))
        self._search([Target(fact.text) for fact in reversed(versions)])
        return self._completed()

    def topic(self, subject: str) -> Erasure:
        self._search([Target(subject, "topic")])
        self._search([Target(text.text) for text in self._found.going("fact")[:_TOPIC_FACTS]])
        return self._completed()

    def messages(self, messages: Sequence[Message]) -> Erasure:
        """These, and the facts first learned from them. Versions of those facts that came from elsewhere stay."""
        self._is_about_a_subject = False
        facts = self._store.facts.learned_from(message.id for message in messages)
        self._found.take_whole([*map(Text.of, facts), *map(Text.of, messages)])
        self._search([Target(fact.text) for fact in facts])
        return self._completed()

    def _completed(self) -> Erasure:
        self._follow_facts()
        self._judge_facts_of_cut_words()
        self._follow_facts()
        self._follow_secrets()
        self._follow_replies()
        self._judge_names()
        self._list_what_goes_along()
        return self._found.erasure()

    def _read(self, target: Target, text: Text, tie: Tie | None = None, *, near: str = "") -> bool:
        """Returns whether any of the text goes."""
        if self._found.goes_whole(text):
            return True
        findings = self._rule.read(target, text.text, tie, near=near)
        self._found.add(text, findings)
        return any(finding.goes for finding in findings)

    def _search(self, targets: Sequence[Target]) -> None:
        targets = [target for target in dict.fromkeys(targets) if target not in self._targets]
        self._targets += targets
        concordance = Concordance(self._store, targets)
        for target in targets:
            depth = min(_DEPTH, max(_LEAST_DEPTH, _ALL_DEPTHS // len(targets)))
            for text, near in near_in_meaning(self._store, self._models, target, depth) if self._models else ():
                self._read(target, text, near=near[:READ_WHOLE])
            self._read_while_fruitful(target, concordance.sharing_words(target), depth)

    def _read_while_fruitful(self, target: Target, candidates: Sequence[Text], patience: int) -> None:
        """In order, until many in a row have stated nothing. One that spells the target out is always read."""
        misses = 0
        for text in candidates:
            if misses < 2 * patience:
                misses = 0 if self._read(target, text) else misses + 1
            elif target.text.rstrip(".!").casefold() in text.text.casefold():
                self._read(target, text)

    def _follow_facts(self) -> None:
        """A fact that goes takes its other versions, and the words that each was learned from."""
        for text in self._found.going("fact"):
            if text.id not in self._followed and (facts := self._store.facts.by_id([text.id])):
                for fact in self._store.facts.history(text.id) if self._is_about_a_subject else facts.values():
                    self._followed[fact.id] = fact
                    self._found.take_whole([Text.of(fact)])
                    self._follow_sources(fact)

    def _follow_sources(self, fact: Fact) -> None:
        target = Target(fact.text)
        for message in self._stored.stating(fact):
            self._read(target, Text.of(message), Tie(is_source=True), near=message.text[:READ_WHOLE])
            # What the message lacks of the fact came from the question that it answers.
            if (asked := self._question_before(message)) and target.keys - wording.keys(message.text):
                tie = Tie(is_echo=True, supplied=frozenset(wording.keys(message.text)))
                self._read(target, asked, tie)

    def _question_before(self, message: Message) -> Text | None:
        if message.previous:
            return Text.before(message)
        before = self._store.chats.before(message)
        return Text.of(before) if before and before.role == "assistant" else None

    def _judge_facts_of_cut_words(self) -> None:
        """Another fact from words that go is suspect, and is listed even if it stays. A dropped one goes with them."""
        for text in self._found.going("user"):
            for dropped in self._store.facts.dropped(text.id):
                if self._found.goes_whole(text) or self._lost_keys(text, dropped):
                    self._found.take_whole([Text("dropped", text.id, dropped)])
            for fact in self._store.facts.mentioned_in(text.id):
                if fact.id not in self._followed and (lost := self._lost_keys(text, fact.text)):
                    goes = self._is_about_a_subject and (self._restates(fact, lost) or self._is_on_subject(fact, lost))
                    self._found.add(Text.of(fact), [Finding((0, len(fact.text)), goes, DOUBT)])
                    for target in self._targets[:_DEPTH]:
                        self._read(target, Text.of(fact), Tie(), near=fact.text)

    def _lost_keys(self, text: Text, fact: str) -> set[str]:
        """Those of the words that go from the sentence that the fact came from."""
        source = self._rule.source_span(Target(fact), text.text)
        if source is None:
            return set()
        lost = [(max(start, source[0]), min(end, source[1])) for start, end in self._found.spans(text)]
        return wording.keys(" ".join(text.text[start:end] for start, end in lost))

    def _restates(self, fact: Fact, lost: set[str]) -> bool:
        """Whether the fact is those words over again, and leaves out none that a target has."""
        lacking = lost - wording.keys(fact.text)
        return len(lacking) <= len(lost) // 3 and not any(lacking & target.keys for target in self._targets)

    def _is_on_subject(self, fact: Fact, lost: set[str]) -> bool:
        """Whether it is made only of words that go, half of them the target's own. A name in common is not enough."""
        keys = wording.keys(fact.text)
        shared = {key for target in self._targets for key in keys & target.keys}
        names = wording.names_and_numbers(f"and {fact.text}")
        return keys <= lost and 2 * len(shared - names) >= len(keys) > 0

    def _follow_secrets(self) -> None:
        """A secret that goes, goes wherever else it is hidden, and from its own chat."""
        self._take_bare_answers()
        chats_by_value = defaultdict(set)
        for text, message in self._messages("user", "assistant"):
            for secret in text.hidden or ():
                if any(overlap(secret, span) for span in self._found.spans(text)):
                    chats_by_value[text.text[secret[0] : secret[1]]].add(message.chat_id)
        targets = {value: Target(value, "topic") for value in chats_by_value if len(value) <= _LONGEST_SECRET}
        concordance = Concordance(self._store, targets.values())
        for value, target in targets.items():
            for text in concordance.sharing_words(target):
                self._find_secret(text, value, chats_by_value[value])

    def _find_secret(self, text: Text, value: str, chat_ids: set[int]) -> None:
        found = places(text.text, [value])
        message = self._store.chats.get(text.id) if found and text.is_divisible else None
        for place in found:
            is_hidden = any(overlap(place, secret) for secret in text.hidden or ())
            goes = is_hidden or bool(message and message.chat_id in chat_ids)
            if not any(start <= place[0] and place[1] <= end for start, end in self._found.spans(text)):
                sentences = [span for span in self._rule.sentences(text.text) if overlap(span, place)]
                self._found.add(text, [Finding(span, goes, 1.0) for span in sentences])

    def _take_bare_answers(self) -> None:
        """A secret that was typed by itself is named only by the turn before it."""
        answers = [message for _, message in self._messages("previous")]
        for _, message in self._messages("user", "assistant"):
            answers += self._stored.turns_after(message, 2 if message.role == "user" else 1)
        bare = [answer for answer in answers if answer.secret and len(answer.text.split()) <= _ANSWER_WORDS]
        self._found.take_whole(map(Text.of, bare))

    def _follow_replies(self) -> None:
        """The reply to a message that goes whole is about nothing else. Other replies lose what they repeat."""
        messages = self._messages("user")
        for text, message in messages:
            if self._found.goes_whole(text) and (reply := self._store.chats.reply_to(message)):
                self._found.take_whole([Text.of(reply)])
        for fact in self._followed.values():
            self._read_echoes(Target(fact.text), self._seeing(self._stored.stating(fact), self._stored.given(fact)))
        for text, message in messages:
            replies = self._seeing([message], self._stored.quoting(message))
            for words in self._found.erased_words(text) if self._not_whole(replies) else ():
                self._read_echoes(Target(words, "words"), replies)

    def _not_whole(self, replies: Iterable[Message]) -> list[Message]:
        return [reply for reply in dict.fromkeys(replies) if not self._found.goes_whole(Text.of(reply))]

    def _seeing(self, sources: Sequence[Message], given: Sequence[Message]) -> list[Message]:
        """The replies that were given something, and those that still had it in their prompts as the chat went on."""
        later = (turn for message in (*sources, *given) for turn in self._stored.turns_after(message, _TURNS_IN_VIEW))
        return [*given, *(turn for turn in later if turn.role == "assistant")]

    def _read_echoes(self, target: Target, replies: Iterable[Message]) -> None:
        for place, reply in enumerate(self._not_whole(replies)):
            near = reply.text[:READ_WHOLE] if target.kind == "fact" and place < _REPLIES_READ_WHOLE else ""
            if near or target.keys & wording.keys(reply.text):
                self._read(target, Text.of(reply), Tie(is_echo=True, supplied=self._in_view(reply)), near=near)

    def _in_view(self, reply: Message) -> frozenset[str]:
        """The keys of what stays of the reply's question and of the memories that it was given."""
        chats = self._store.chats
        seen = [chats.before(reply), *chats.quoted_in(reply.id), *self._store.facts.mentioned_in(reply.id)]
        return frozenset(wording.keys(" ".join(self._found.kept(Text.of(record)) for record in seen if record)))

    def _judge_names(self) -> None:
        """A title sums its chat up, so where the chat loses something one shared word is enough."""
        keys = {key for target in self._targets for key in target.keys}
        chat_ids = {message.chat_id for _, message in self._messages("user", "assistant")}
        for name in self._stored.names_of(chat_ids):
            if keys & wording.keys(name.text):
                self._found.take_whole([name])
            for target in self._targets[:_LEAST_DEPTH] if name.kind == "title" else ():
                self._read(target, name, Tie(), near=name.text)

    def _list_what_goes_along(self) -> None:
        """A message that goes whole takes its `previous`, and a chat's last message takes the title and label."""
        whole = [message for text, message in self._messages("user", "assistant") if self._found.goes_whole(text)]
        self._found.take_whole(Text.before(message) for message in whole if message.previous)
        counts = Counter(message.chat_id for message in whole)
        emptied = [
            id_ for id_, count in counts.items() if len(self._store.chats.messages(id_, last=count + 1)) == count
        ]
        self._found.take_whole(self._stored.names_of(emptied))

    def _messages(self, *kinds: str) -> list[tuple[Text, Message]]:
        """The texts of these kinds that lose something, with their messages."""
        texts = self._found.going(*kinds)
        messages = self._store.chats.by_id(text.id for text in texts)
        return [(text, messages[text.id]) for text in texts if text.id in messages]
