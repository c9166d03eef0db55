"""Turns text into a generator's tokens and back. Control tokens come only from the chat template, never from text."""

import re
from collections.abc import Sequence

from tokenizers import AddedToken, Tokenizer
from tokenizers.decoders import DecodeStream

from edge_assistant.inference.build_record import Turns

_TAG = re.compile(r"<.+>|\[.+\]")


class ChatTokenizer:
    def __init__(self, tokenizer: Tokenizer, turns: Turns) -> None:
        self._tokenizer = tokenizer
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = False
        self.before_system, self.before_first = self.encode(turns["before_system"]), self.encode(turns["before_first"])
        self.before_user, self.before_reply = self.encode(turns["before_user"]), self.encode(turns["before_reply"])
        added = tokenizer.get_added_tokens_decoder()
        self._controls = {id_ for id_, token in added.items() if token.special}
        self.stops = self._controls | set(turns["stop_ids"])
        # Tags such as <think> steer a model as its control tokens do, but its tokenizer does not mark them as such.
        tags = [token.content for token in added.values() if not token.special and _TAG.fullmatch(token.content)]
        tokenizer.add_special_tokens([AddedToken(tag, special=True, normalized=False) for tag in tags])
        tokenizer.encode_special_tokens = True

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: Sequence[int]) -> str:
        words = [token for token in tokens if token not in self._controls]
        return str(self._tokenizer.decode(words, skip_special_tokens=False))

    def piece(self, stream: DecodeStream, token: int) -> str:
        """The text that a token adds to a stream, which is empty until a character is whole."""
        return stream.step(self._tokenizer, token) or ""
