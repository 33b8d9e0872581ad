"""Users' own code and language models: finding them, calling them, and containing their failures."""
