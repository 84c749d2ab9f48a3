"""Waiting for conditions. Limits are generous: they catch hangs and measure nothing."""
import time

WAIT_LIMIT_S = 30


def eventually(check, what="the condition", timeout=WAIT_LIMIT_S, interval=0.02):
    """Calls `check` until it gives something true, and returns that.

    A failed assertion or connection inside `check` counts as "not yet".
    """
    deadline = time.monotonic() + timeout
    while True:
        cause = None
        try:
            if result := check():
                return result
        except (AssertionError, ConnectionError) as error:
            cause = error
        if time.monotonic() > deadline:
            last = f"; at the last try: {str(cause)[:600]}" if cause else ""
            raise AssertionError(f"waited {timeout} s in vain for {what}{last}") from cause
        time.sleep(interval)


def before_a_moment(observe):
    """Calls `observe` with a Unix time a little ahead, and returns that time and the result.

    A call that ends after its time shows nothing about the state before it, so it is repeated with
    a time further ahead.
    """
    for lead_s in 2, 4, 8, 16:
        moment = int(time.time()) + lead_s
        try:
            result = observe(moment)
        except AssertionError:
            if time.time() < moment:
                raise
            continue
        if time.time() < moment:
            return moment, result
    raise AssertionError("the machine is too slow to observe anything within 15 s")


def throughout(seconds, check, what="the condition", interval=0.05):
    """Requires `check` to give something true every time for that long."""
    deadline = time.monotonic() + seconds
    while True:
        last_time = time.monotonic() > deadline
        assert check(), f"{what} stopped holding"
        if last_time:
            return
        time.sleep(interval)
