"""What an eval is, and the files in which evals and their tests are written."""
