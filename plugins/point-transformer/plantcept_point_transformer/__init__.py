"""The Point Transformers, a module each. None is imported here, since timm is slow to import and `v1` needs none."""
