"""Importing items. `importer.import_files` takes a file through these steps:

1. `readers` turn its bytes into raw rows, whatever the format.
2. `parsing` finds each field's column, and checks each row's content. It doesn't look at the bank.
3. `plan` decides whether a row is unchanged, an edit or a new item, and `grouping` gives new items their scenarios and
   families. `matching` finds the bank's items on the same stories, and `warnings` says what looks doubtful.
4. `importer` stores all of it, or none.

In the browser, `uploads` keeps the files until then, and `preview` shows what would happen. The steps share `files`
(row types and limits), `options` and `column_names`.
"""
