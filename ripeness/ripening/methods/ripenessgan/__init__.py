"""RipenessGAN, in the paper's form and in ours."""
