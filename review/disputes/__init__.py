"""Disputes of released items: raising one, the adjudicator's ruling, and the repair that follows."""
