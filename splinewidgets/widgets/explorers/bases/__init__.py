"""The explorers of splinets and Fourier bases, and what explorers of a bare basis share."""
