"""The model: reads a prompt and decides what to say. It knows no route and no fault."""
