"""The only code that calls a model: endpoints, and the calls made to them."""
