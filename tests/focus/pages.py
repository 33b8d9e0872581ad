"""Titles and texts of short pages."""

BIRDS = "Birds", "Birds are feathered animals that lay eggs. Most birds can fly, and many birds migrate."
OWLS = "Owls", "Owls are birds of prey that hunt at night. These birds nest in hollow trees."
PENGUINS = "Penguins", "Penguins have feathers and beaks but cannot fly. They swim well, and nest in large colonies."
TAXES = "Taxes", "How to file your income tax return before the deadline, and what a late payment costs."
ENGINES = "Engines", "A diesel engine compresses air in its cylinders until the injected fuel ignites."
BREAD = "Sourdough", "Mix flour and water, let the dough rise overnight, and bake the loaf in a hot oven."
