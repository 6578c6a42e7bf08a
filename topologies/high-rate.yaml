# The results of composite for less traffic: samples cross the broker once.
extends: composite
fuse: [spectra, latents]
