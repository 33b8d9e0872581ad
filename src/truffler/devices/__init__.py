"""The home side of crawling on devices: pairing, listening, and taking in what they send."""
