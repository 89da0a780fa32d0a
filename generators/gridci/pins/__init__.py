"""Carries a bot's action bumps from the generated workflows back into the matrix file."""
