"""Looking after what is stored: comparing, removing, checking, mending and copying it."""
