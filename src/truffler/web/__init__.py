"""Talking to the web: addresses, robots.txt, the address guard, HTTP and the browser."""
