"""Views of a plan for people and programs: the list, the diff and its posting, and the report."""
