"""The site as a whole: its configuration and entry points, and the pages and operations that span apps."""
