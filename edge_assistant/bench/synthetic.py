"""Made-up messages. They vary in subject and length, so that no cache can answer for a model."""

import re
from collections import deque
from random import Random
from typing import NamedTuple

_CHOICES = {
    "name": "Amara Bruno Chiara Dmitri Elif Farid Greta Hiro Ines Jonas Kavya Lars Mei Nuno Odile Pavel Rosa Tariq",
    "kin": "sister brother cousin aunt uncle niece nephew neighbour friend colleague",
    "city": "Porto Tallinn Osaka Denver Lyon Accra Perth Bergen Quito Leeds Krakow Halifax Pune Turin",
    "job": "nurse welder teacher baker pilot translator vet plumber librarian surveyor chemist driver",
    "pet": "dog cat rabbit parrot tortoise hamster pony ferret",
    "food": "walnuts prawns lentils mushrooms peaches eggs leeks oats chillies plums aubergines",
    "hobby": "chess pottery climbing rowing knitting fencing archery baking sailing sketching",
    "day": "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    "month": "January February March April May June July August September October November December",
    "topic": "tides inflation vaccines glaciers recursion eclipses radar yeast magnets elections monsoons bridges",
    "thing": "kettle bicycle printer boiler laptop fence radio tent camera oven",
    "number": " ".join(map(str, range(3, 98))),
}
# A message, the fact in it, and a question that the fact answers.
_STATEMENTS = [
    ("My {kin} {name} has moved to {city}.", "My {kin} {name} lives in {city}.", "Where does my {kin} {name} live?"),
    (
        "{name}, my {kin}, is a {job}. Any gift ideas?",
        "My {kin} {name} is a {job}.",
        "What does {name} do for a living?",
    ),
    ("We adopted a {pet} called {name}!", "We have a {pet} called {name}.", "What is our {pet} called?"),
    ("No {food} please, I'm allergic.", "I am allergic to {food}.", "Can I eat {food}?"),
    ("I do {hobby} every {day}, and I ache.", "I do {hobby} every {day}.", "Which day do I do {hobby}?"),
    ("I'm off to {city} in {month}. What to pack?", "I am going to {city} in {month}.", "When is my trip to {city}?"),
    (
        "Could you draft a short complaint? I paid {number} pounds for my {thing} in {city}, it broke within a week, "
        "and the shop has not answered either of my letters.",
        "I paid {number} pounds for my {thing}.",
        "What did I pay for my {thing}?",
    ),
]
_REQUESTS = [
    "Explain {topic} in plain words.",
    "What can I cook with {food}?",
    "Write a poem about a {pet}.",
    "How do I clean an old {thing}?",
    "Plan a {day} in {city}.",
    "Is {hobby} hard to learn?",
    "List {number} facts about {topic}.",
    "How does one become a {job}?",
]
_SUMS = [
    "How much have I spent in {city} altogether?",
    "Which trips have I told you about for {month}?",
    "How many times have I bought a {thing}?",
]
_PROSE = [
    "The council of {city} met on {day} to discuss {topic}, and {number} residents came.",
    "According to {name}, a local {job}, the price of {food} has doubled since {month}.",
    "The {hobby} club has asked for a new {thing}, but no decision was reached.",
    "A report on {topic} is due in {month}; it runs to {number} pages.",
    "Nobody could say who had left a {pet} beside the {thing}.",
    "Visitors from {city} were served {food} and shown some {hobby}.",
]


class Said(NamedTuple):
    message: str
    fact: str | None = None


class Synthetic:
    def __init__(self, seed: int | str = 0) -> None:
        self._random = Random(seed)
        self.questions: deque[str] = deque(maxlen=200)  # About the latest facts that `said` gave.

    def _worded(self, *templates: str) -> list[str]:
        slots = dict.fromkeys(re.findall(r"{(\w+)}", " ".join(templates)))
        values = {slot: self._random.choice(_CHOICES[slot].split()) for slot in slots}
        return [template.format(**values) for template in templates]

    def statement(self) -> Said:
        return Said(*self._worded(*self._random.choice(_STATEMENTS)[:2]))

    def fact(self) -> str:
        return self._worded(self._random.choice(_STATEMENTS)[1])[0]

    def told_and_asked(self) -> tuple[str, str]:
        """A message, and a question that it answers."""
        message, _, question = self._worded(*self._random.choice(_STATEMENTS))
        return message, question

    def question(self) -> str:
        """About the history. One in four asks for a list, a count or a total."""
        if self.questions and self._random.random() < 0.75:
            return self._random.choice(self.questions)
        return self._worded(self._random.choice(_SUMS))[0]

    def request(self) -> str:
        return self._worded(self._random.choice(_REQUESTS))[0]

    def prose(self, sentences: int) -> str:
        return " ".join(self._worded(self._random.choice(_PROSE))[0] for _ in range(sentences))

    def said(self) -> Said:
        """A message for the stored history. Two in five hold a fact."""
        if self._random.random() > 0.4:
            return Said(f"{self.prose(self._random.choice([0, 0, 1, 3]))} {self.request()}".strip())
        message, fact, question = self._worded(*self._random.choice(_STATEMENTS))
        self.questions.append(question)
        return Said(message, fact)

    def message(self) -> str:
        """A message such as the history holds, of up to a short paragraph."""
        if self._random.random() < 0.5:
            return self.statement().message
        return f"{self.prose(self._random.randrange(3))} {self.request()}".strip()

    def line(self) -> str:
        """One line of a chat: a question about the history, or a general request."""
        return self._random.choice(self.questions) if self.questions and self._random.random() < 0.5 else self.request()
