"""Generated apples: other ripeness by RipenessGAN, and damage by a generator of its own."""
