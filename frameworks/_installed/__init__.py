"""Libraries of helpers. Unlike a framework's model, these give way to their source where a project holds it."""
