"""Every secret here is invented."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_assistant.memory.secrets import find_secrets, mentions_secret

# The values to be found stand between « and ».
GIVEN = """
My password is «marmot-Tango-41». | pw is «sunfl0wer» lol dont judge | the passwrod is «jellybeen5»
my password is «sunshine» | my passphrase is «correct horse battery staple» | The password is "«open up now»".
wifi key: «tulip-88» | login is ana@example.com / «popcorn4ever» | «Ravioli_3x» is my password | MY PIN IS «1941» OK
Is «Tr0mbone$lide» a strong password? | Mein Passwort ist «Sonnenblume7». | mi contraseña es «girasol»
我的密码是«dragon88» | мой пароль: «Zima2020» | new pin «8305» old pin «1122» | My PIN is «five five two nine».
I use «1984» as my PIN. | The gate code is «7731» and my flight is BA2490. | safe combination «12-40-7»
The padlock on the shed is «612». | Vestry code: «1662». | They texted me the code, «553 019». | «4173» opens the shed.
The answer to my security question is «Rumpelstiltskin». | My API key is «zq-demo-81xk», why a 401?
why does «ghp_0000aaaa1111bbbb2222» fail | «eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.c2ln» | DB_PASS=«mango_db_7»
{"password": "«hunter»"} | postgres://ana:«s3cret»@db.example/app | token «9f8a7b6c5d4e3f2a1b0c9f8a7b6c5d4e»
recovery phrase: «maple tiger ocean brick lemon frost» | charge «4111 1111 1111 1111» | cvv «550»
My card number is «4000 1234 5678 9010», expiry 08/27. | pay «GB82 WEST 1234 5698 7654 32» today
My seed phrase is «pony ladder mist cactus bell onion». | login: ana / «popcorn44»
My account number is «00481516». | it's «000-12-3456» | My NI number is «QQ 12 34 56 C». | passport no «X4829173»
My PIN is «7731» and my phone number is 07700 900412. | my username is Marmot41 and my password is «Otter!2291»
"""
HARMLESS = """
I forgot my password | my password is too short | My password is wrong. | my password is case-sensitive
how do I reset a PIN | pin the version to 3.11 | GPIO pin 13 | error code 404 | My postcode is 2042.
The dress code is 1920s. | the spare key is under the pot | My phone number is 07700 900412. | My locker is 214.
My flight is BA2490, gate 114. | My order number is 4111 1111 1111 1111. | I live at number 1204, the red door.
My password must be 12 characters. | I changed my password in 2023. | My password manager is 1Password.
I forgot my password for Office365 | reset the password on my iPhone15 | I forgot my PIN, call me on 07700 900412
password = input() | password = self.password | API_KEY=<your-key> | token = os.environ["TOKEN"] | PASSWORD=$SECRET
see https://example.com/a/9f8a7b6c5d4e3f2a1b0c | 123e4567-e89b-12d3-a456-426614174000 | My alarm is 0630.
commit 9f8a7b6c5d4e3f2a1b0c9f8a7b6c5d4e3f2a1b0c | Is chicken safe to eat at 165? | My garage is 2400 square feet.
My passport expires on 2027-02-11. | The token limit is 128000. | It exits with code 1603. | My code is 3000 lines.
The course code is 6006. | My bus pass is 2500 a year. | Did I pass 2024 exams? | The key is patience.
My password is written on a sticky note | my wifi password is printed underneath | My card was charged 1200 twice.
My security question is hard to remember. | My seed phrase is stored in a safe place at home. | my login is hgarcia
My password was stolen yesterday morning | My PIN was blocked, room 1204 | My savings account is at 25000 now
How do I hash a password with bcrypt, cost 12? | The password for user1234 is expired | I have an iPad 2021.
my wifi is 802.11ac | What does pin 101 do | My login is jsmith42 | I forgot the password to my Xbox360
my savings account is 125000 | the key is C#minor7 | Verification failed, 4031 | my password is driving me crazy
Passwords are annoying. | My passport is Irish. | My visa costs 1500. | The pass is closed. | My password is Dutch-style
"""
ANSWERS = [
    ("What's your PIN?", "«3318»"),
    ("What's your wifi password?", "it's «marzipan»"),
    ("What code did they text you?", "«902114»"),
    ("Which password did you try?", "first «Lisboa2019» then «Lisboa2020»"),
    ("Do you have your recovery words?", "yes: «pony ladder mist cactus bell onion»"),
    ("What's your PIN?", "I'd rather not say."),
    ("What's your password?", "nope"),
    ("When did you last change your password?", "2019"),
    ("What's the error code?", "1603"),
    ("Which gate is it?", "114"),
    ("Never share your PIN. What's your locker number?", "214"),
]


def cells(table: str) -> list[str]:
    return re.split(r" \| |\n", table.strip())


def unmarked(marked: str) -> str:
    return re.sub("[«»]", "", marked)


@pytest.mark.parametrize(("previous", "marked"), [(None, text) for text in cells(GIVEN) + cells(HARMLESS)] + ANSWERS)
def test_find_secrets(previous: str | None, marked: str) -> None:
    assert find_secrets(unmarked(marked), previous) == re.findall("«(.*?)»", marked)


def test_private_key() -> None:
    key = "-----BEGIN RSA PRIVATE KEY-----\nbm90IGEgcmVhbCBrZXk=\n-----END RSA PRIVATE KEY-----"
    assert find_secrets(f"Is this valid?\n{key}\nThanks") == [key]
    assert find_secrets(key.replace("PRIVATE", "PUBLIC")) == []


@pytest.mark.parametrize("text", ["I forgot my password", "what's my PIN?", "the door code", "my passport number"])
def test_mentions_secret(text: str) -> None:
    assert mentions_secret(text)


@pytest.mark.parametrize("text", ["the dress code", "the spare key", "a birthday card", "I hope I pass", "a red door"])
def test_mentions_no_secret(text: str) -> None:
    assert not mentions_secret(text)


def test_long_text() -> None:
    assert find_secrets("a" * 100_000 + "1" * 100_000 + " my PIN is 4471") == ["4471"]


WORDS = sorted(set(unmarked(GIVEN + HARMLESS).split()))
TEXTS = st.lists(st.sampled_from(WORDS) | st.sampled_from(cells(unmarked(GIVEN))) | st.text(max_size=4), max_size=6)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(TEXTS.map(" ".join), st.none() | st.sampled_from([previous for previous, _ in ANSWERS]))
def test_values_are_distinct_parts_of_the_message(message: str, previous: str | None) -> None:
    found = find_secrets(message, previous)
    assert len(set(found)) == len(found)
    assert all(value.strip() and value in message for value in found)
