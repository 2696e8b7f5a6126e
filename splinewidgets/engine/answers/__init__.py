"""What people reduce curves for: predicting an outcome, and comparing groups."""
