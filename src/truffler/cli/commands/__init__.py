"""Each module here has a `commands` app, whose commands and groups become those of `truffler`."""
