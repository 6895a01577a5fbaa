"""CycleGAN between a crop's stages."""
