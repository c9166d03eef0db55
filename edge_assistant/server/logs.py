"""What the servers' libraries log, reduced to where it happened."""

import logging
import traceback


class _WithoutText(logging.Formatter):
    """Neither a record's message nor an exception's is written, since both may quote the user."""

    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        if error is None:
            return f"{record.levelname.capitalize()} from {record.name}, in {record.funcName}."
        cause = error.__cause__ or error
        frames = "".join(traceback.format_tb(cause.__traceback__))
        return f"{frames}Unexpected {type(cause).__name__}. Saved messages are safe."


def log_without_text() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_WithoutText())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
