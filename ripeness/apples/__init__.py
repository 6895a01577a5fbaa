"""Find apples, grade them and box their defects."""
