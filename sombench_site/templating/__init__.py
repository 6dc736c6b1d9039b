"""What every template has: its tags and filters, and how forms are drawn."""
