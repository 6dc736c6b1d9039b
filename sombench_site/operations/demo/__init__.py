"""The sample project. Its scenarios are model-written, and four items have a planted flaw."""
