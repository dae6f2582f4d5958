"""Describes the shape of neighbourhoods and links."""
