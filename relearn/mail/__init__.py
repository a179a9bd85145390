"""The spam filter. It needs no NumPy, so that checking one message is quick."""
