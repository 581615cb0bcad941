"""The privacy gate: what must not leave the device, and masking it in the log."""
