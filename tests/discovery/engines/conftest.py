from tests.offline import looked_up  # noqa: F401
