"""Rounds and their seats: the queue, outcomes, an item's review history, and voiding."""
