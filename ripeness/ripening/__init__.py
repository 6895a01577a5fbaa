"""Estimate a fruit's growth day, and show it on another."""
