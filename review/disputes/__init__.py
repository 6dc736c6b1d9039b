"""Disputes of released items: the case, the adjudicator's ruling, and the repair that follows.

A dispute is raised through `releases.errata.disputes`, which knows the release.
"""
