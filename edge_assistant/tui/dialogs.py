"""Small windows over the current screen. Esc closes each with None."""

from collections.abc import Sequence
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from edge_assistant.text import printable
from edge_assistant.tui.display import MUTED, Columns, Keys, Labelled, plain

T = TypeVar("T")


class Field(Input):
    """One line of input, which takes all the lines of a paste."""

    def __init__(self, value: str = "", *, placeholder: str = "", password: bool = False) -> None:
        super().__init__(placeholder=placeholder, password=password, select_on_focus=False)
        self.cursor_blink, self.value = False, value

    def validate_value(self, value: str) -> str:
        return printable(value)

    def on_paste(self, event: events.Paste) -> None:
        event.text = " ".join(event.text.splitlines())


class Dialog(ModalScreen[T | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def __init__(self, title: str, *keys: tuple[str, str]) -> None:
        super().__init__()
        self._heading, self._keys = title, keys

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = plain(self._heading)
            yield from self.body()
            yield Keys(*self._keys)

    def body(self) -> ComposeResult:
        raise NotImplementedError


class Sheet(Dialog[None]):
    """Text to read."""

    def __init__(self, title: str, rows: Sequence[Labelled]) -> None:
        super().__init__(title, ("↑↓", "scroll"), ("esc", "close"))
        self._rows = rows

    def body(self) -> ComposeResult:
        yield VerticalScroll(Columns(self._rows))


class Choice(Dialog[str]):
    def __init__(self, title: str, advice: str, options: Sequence[str]) -> None:
        super().__init__(title, ("enter", "choose"), ("esc", "cancel"))
        self._advice, self._choices = advice, options

    def body(self) -> ComposeResult:
        yield Static(plain(self._advice, MUTED), classes="advice")
        yield OptionList(*map(plain, self._choices))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._choices[event.option_index])


class Question(Dialog[str]):
    def __init__(self, title: str, advice: str, value: str = "", *, password: bool = False) -> None:
        super().__init__(title, ("enter", "done"), ("esc", "cancel"))
        self._advice, self._field = advice, Field(value, password=password)

    def body(self) -> ComposeResult:
        yield Static(plain(self._advice, MUTED), classes="advice")
        yield self._field

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)
