"""Views of a plan for people and programs: listings, diffs, explanations and reports."""
