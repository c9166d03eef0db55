"""From a message to the evidence that its reply needs."""
