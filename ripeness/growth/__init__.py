"""RipenessGAN: find the fruit, estimate its growth day, show it at another."""
