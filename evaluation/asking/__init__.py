"""Asking a model about an item: the prompt, the call, reading the reply and judging it. `ask.ask_about` does it all."""
