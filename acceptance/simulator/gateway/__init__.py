"""The host around the model: keys, window, cache, timing and metering. It knows no wire format and no fault."""
