from datetime import UTC, datetime

import pytest

NOW = datetime(2026, 9, 16, 12, tzinfo=UTC)  # A Wednesday.


@pytest.fixture
def tell(memory):
    """Observes messages, each after its day in 2026: "03-14 text"."""

    def observe(*lines):
        days = (datetime.fromisoformat(f"2026-{line[:5]}T12:00:00+00:00") for line in lines)
        return [fact for line, at in zip(lines, days, strict=True) for fact in memory.observe(line[6:], at=at)]

    return observe


@pytest.fixture
def gather(memory):
    def evidence(text, *said):
        return memory.recaller.gather(memory.recaller.route(text, NOW, said[-1] if said else None), said)

    return evidence


@pytest.fixture
def now():
    return NOW
