"""The job on the device's own files."""
