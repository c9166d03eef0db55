"""Small jobs that the generator does apart from the chat, each taught by worked examples.

Inside the chat, the examples would leak into replies. Copied in after a message like a hint, they are misread.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from edge_assistant.inference.generator import Generator


@dataclass(frozen=True)
class Primer:
    instructions: str
    examples: dict[str, str]
    limit: int  # The tokens of an answer.

    def tokens(self, generator: Generator) -> list[int]:
        """All that comes before the text to work on. Setup keeps its cache."""
        opening = [*generator.before_system, *generator.encode(self.instructions), *generator.before_first]
        return opening + as_turns(self.examples, generator)


def as_turns(examples: Mapping[str, str], generator: Generator) -> list[int]:
    tokens = []
    for text, answer in examples.items():
        tokens += [*generator.encode(text), *generator.before_reply, *generator.encode(answer), *generator.before_user]
    return tokens


SUM = Primer(
    "Write the one Python expression that answers the user's question. "
    "Besides arithmetic, there are convert, date, time, age, today, minutes, hours, days, weeks, months and years.",
    {
        "coat is 90 with 30% off": "90 * (1 - 30 / 100)",
        "7 miles in km": 'convert(7, "mile", "km")',
        "attendance rose from 50 to 58, what percent is that?": "(58 - 50) / 50 * 100",
        "ordered on 2 May 2031 and it takes 6 weeks, when does it come": 'date("2031-05-02") + weeks(6)',
        "the 310 fee goes up by 9%": "310 * (1 + 9 / 100)",
        "give me 5 tips for my 8 am interview": "None",
        "how many pounds is 33 kg": 'convert(33, "kg", "pound")',
        "days until 9 July 2030": 'date("2030-07-09") - today',
        "weight fell from 88 to 77. percent lost?": "(88 - 77) / 88 * 100",
        "born 7 May 1991, how old on 13 April 2030?": 'age(date("1991-05-07"), date("2030-04-13"))',
        "starts 9:35 pm and lasts 2 h 50": 'time("9:35 pm") + hours(2) + minutes(50)',
        "mean of 54, 6 and 19": "(54 + 6 + 19) / 3",
        "6 foot 1 in metres": 'convert(6, "foot", "m") + convert(1, "inch", "m")',
        "must be there at 8am and it's a 25 minute walk, when do i leave": 'time("8:00 am") - minutes(25)',
        "8 stone 3, what's that in kilos": 'convert(8, "stone", "kg") + convert(3, "pound", "kg")',
        "13 March 2032 is what weekday?": 'date("2032-03-13")',
        "8 guests need 500 ml, so how much for 11": "500 / 8 * 11",
        "at 0.03 a ml, what does that cost": "(500 / 8 * 11) * 0.03",
        "joined on 30 June 2014. whole years by 8 May 2033?": 'age(date("2014-06-30"), date("2033-05-08"))',
        "how long from 7:20 am to 1:05 pm": 'time("1:05 pm") - time("7:20 am")',
        "700 growing 3% a year for 5 years": "700 * (1 + 3 / 100) ** 5",
    },
    limit=64,
)
LANGUAGE = Primer(
    "Name the language in which the user writes, in one word.",
    {
        "wat kost een brood tegenwoordig": "Dutch",
        "what does 'merci beaucoup' mean": "English",
        "bueno y cómo llego al aeropuerto": "Spanish",
    },
    limit=4,
)


def as_follow_up(earlier: Sequence[str], last: str) -> str:
    return "".join(f"Earlier: {text}\n" for text in earlier) + f"Last: {last}"


WHOLE_QUESTION = Primer(
    "Rewrite the user's last question so that it can be understood without the earlier lines. "
    "Put in the person or thing that it refers to. Do not answer it.",
    {
        as_follow_up(["where does my brother work"], "and how old is he"): "how old is my brother?",
        as_follow_up(
            ["how much did the allotment cost me last year?", "oh and i bought netting for it too, 14 quid"],
            "so what's it come to now",
        ): "how much did the allotment cost me last year?",
        as_follow_up(["when did I join the choir?"], "how long ago was that?"): "how long ago did I join the choir?",
        as_follow_up(["how many flights have I taken?"], "and train trips?"): "how many train trips have I taken?",
        as_follow_up(
            ["what's the weather like in May", "Tove rang about the wedding plans"], "how many weeks until her big day"
        ): "how many weeks until Tove's wedding?",
        as_follow_up(["when did I sell the boat"], "was that before I retired?"): (
            "which came first, selling the boat or retiring?"
        ),
        as_follow_up(["list my concerts"], "which was dearest?"): "which of my concerts was dearest?",
    },
    limit=40,
)
PRIMERS = (SUM, LANGUAGE, WHOLE_QUESTION)
