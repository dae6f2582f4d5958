"""Convolutions on kernel points and on neighbours."""
