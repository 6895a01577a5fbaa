"""A diffusion model of a crop's stages."""
