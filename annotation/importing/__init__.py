"""Import: `files` reads rows, `columns` names their fields, `rows` reads values, `plan` decides, `run` stores."""
