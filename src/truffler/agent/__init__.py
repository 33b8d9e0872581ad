"""The program that runs on a device. It needs only Python 3.9, and is zipped as a package of its own.

"Home" is the manual's word for the coordinator: the crawl that the agent reports to, whose side is `truffler.devices`.
"""
