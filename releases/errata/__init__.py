"""Disputes of released items, and the errata that their rulings become. `review.disputes` adjudicates them."""
