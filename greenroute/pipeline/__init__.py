"""One request from decision to log: the only place that falls back or retries."""
