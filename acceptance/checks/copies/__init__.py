"""Generated requests whose right reply is known exactly. This is no topic: those that send such requests share it."""
