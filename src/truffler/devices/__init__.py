"""The coordinator's side of crawling on devices: pairing, listening, and storing what they send.

The manual and the messages call the coordinator "home". The devices' side is `truffler.agent`.
"""
