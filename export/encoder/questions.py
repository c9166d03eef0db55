"""Trains the question side for facts: a linear map that turns a paraphrase or an unspoken need towards its fact.

The loss is DPR's, with every other fact as a negative. The passage side is left as it is, so stored vectors stay valid.
"""

import re

import numpy as np
import torch
from torch.nn import functional

from edge_assistant.export.reader.pairs import lines
from edge_assistant.inference.encoder import DIMENSIONS, Encoder


def train_turn(encoder: Encoder) -> np.ndarray:
    torch.manual_seed(0)
    rows = lines("questions.txt")
    facts = torch.from_numpy(encoder.passages([re.sub(r"[][]", "", row[0]) for row in rows]))
    asked = [
        (text, i)
        for i, (_, paraphrase, _, need, _, plain) in enumerate(rows)
        for text in (paraphrase, need, plain)
        if text
    ]
    questions = torch.from_numpy(encoder.questions([text for text, _ in asked]))
    answers = torch.tensor([i for _, i in asked])
    turn = torch.zeros(DIMENSIONS, DIMENSIONS, requires_grad=True)
    optimizer = torch.optim.Adam([turn], 3e-3)
    for _ in range(200):
        batch = torch.randint(len(asked), (512,))
        turned = functional.normalize(questions[batch] + questions[batch] @ turn)
        optimizer.zero_grad()
        (functional.cross_entropy(50 * turned @ facts.T, answers[batch]) + 1e-3 * turn.square().sum()).backward()
        optimizer.step()
    return turn.detach().half().numpy()
