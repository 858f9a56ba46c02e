"""How well an eval's verdicts agree with what is known about the sessions."""
