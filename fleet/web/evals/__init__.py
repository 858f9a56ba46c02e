"""The list of deployed evals, and one eval's page."""
