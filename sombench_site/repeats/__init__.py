"""A form or an API call that is sent again does nothing more, and is answered as the first was."""
