"""The methods that RipenessGAN is compared with: CycleGAN, DDPM and a plain tint."""
