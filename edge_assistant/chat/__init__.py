"""One turn: recall, prompt, stream, remember."""
