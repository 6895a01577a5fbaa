"""Timings. `python -m benchmarks` covers every feature; the modules add peers and a crowd."""
