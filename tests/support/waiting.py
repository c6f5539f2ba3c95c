import time


def eventually(condition, seconds=90):
    """The first true value of `condition()`. The limit is generous, for loaded machines."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still not so after {seconds} s."
        time.sleep(0.05)
    return value


class Clock:
    """A clock that stands still until a test moves it."""

    def __init__(self, now=1_800_000_000):
        self.now = now

    def __call__(self):
        return self.now
