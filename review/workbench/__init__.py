"""A person's way through a round: claiming it, its stages, drafts, the guidelines, and their own past work."""
