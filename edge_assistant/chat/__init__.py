"""A turn, as a stream of events: route, gather evidence, word the reply, learn."""
