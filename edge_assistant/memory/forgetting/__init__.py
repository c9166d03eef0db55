"""Forgetting: find the sentences that state something, show them, and erase exactly those that are confirmed."""

from edge_assistant.memory.forgetting.erasure import Erasure, Item
from edge_assistant.memory.forgetting.forgetter import Forgetter, Way
from edge_assistant.memory.forgetting.rule import Cut, Rule

__all__ = ["Cut", "Erasure", "Forgetter", "Item", "Rule", "Way"]
