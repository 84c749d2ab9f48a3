"""The fault test: a replicated deployment is struck again and again under recorded traffic."""
