"""Reading a model's reply. The tasks in a release carry a copy, so these modules import only the standard library.

Runs are verified by the rules they were made with. Before a published rule changes, see `evaluation.asking.reading`.
"""
