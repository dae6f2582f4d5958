"""Fast building blocks that plugins share. Import the module that you need: only some of them load torch."""
