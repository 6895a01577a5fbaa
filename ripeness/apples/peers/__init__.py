"""The published networks that the paper compares with, trained by the same loop as ours."""
