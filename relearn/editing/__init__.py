"""Rules beside the examples that they are judged on, to be questioned and changed."""
