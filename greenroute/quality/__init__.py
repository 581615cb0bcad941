"""The answer check: is a local answer good enough to deliver? Pure, with no second model call."""
