"""What learners produce: models that predict and print."""
