"""The program that runs on a device. It needs only Python 3.9, and is zipped as a package of its own."""
