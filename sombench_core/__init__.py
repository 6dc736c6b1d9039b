"""What every app shares. It has no tables and knows none of the apps."""
