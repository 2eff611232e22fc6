"""Made-up data, stand-in models and helpers that several test files share."""
