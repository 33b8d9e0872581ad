"""Access to the web: URLs, robots.txt, the IP address guard, HTTP and the browser."""
