"""Facts: learning, revision, dates, search and forgetting."""
