"""What sessions hold, what an eval reads from them, and where the two do not meet."""
