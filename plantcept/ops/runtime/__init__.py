"""Threads, memory, devices and compilation."""
