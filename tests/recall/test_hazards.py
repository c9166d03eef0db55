import re

from edge_assistant.recall.hazards import conditions


def test_no_warning_calls_anything_safe_or_assumes_whose_condition_it_is():
    warnings = [text for one in conditions() for text in (one.advice, *(hazard.warning for hazard in one.hazards))]
    assert len(warnings) > 500
    assert [text for text in warnings if re.search(r"\b(safe|fine|your|his|her)\b", text, re.I)] == []
