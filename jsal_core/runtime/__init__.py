"""Compiled kernels, threads, worker processes and safe file writing."""
