"""MAMOC: motion correction by masked autoencoding (Van der Goten, Guo and Smith)."""
