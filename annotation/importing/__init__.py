"""Importing items.

`readers` turn a file into raw rows. `reading` has `columns` name their fields, and `rows` check their values. `plan`
decides what each row means for the bank, `warning` what to say of it, and `run` stores it. `uploads` keeps a browser's
files until it is done.
"""
