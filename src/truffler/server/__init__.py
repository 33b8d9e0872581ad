"""`truffler serve` and `truffler mcp`: accounts, REST, jobs and the web interface, all on `Collection`."""
