"""What every verb is given: an environment, a log or a buffer. Open it, or add a fix to it."""
