"""What happens to a request before and after its view. `settings.MIDDLEWARE` has the order."""
