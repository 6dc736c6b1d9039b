"""What a lead's home page says: where the project is, what is stuck, what to do next, and when it will end."""
