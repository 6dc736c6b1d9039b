"""Screening: other models solve each item, and then look for its defects with the key in view."""
