"""Search forms: finding them, telling them from other forms, filling them in, and choosing what to ask."""
