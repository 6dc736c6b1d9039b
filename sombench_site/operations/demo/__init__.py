"""The sample project. Its scenarios are model-written, and four items and one episode have a planted flaw."""
